//! Click and all that it starts in one job object, so that they end together.
//!
//! A host ends a command by terminating its process, which no handler sees. The system then closes
//! Click's handle on the job, and that ends every other member.

use std::{
    os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle},
    ptr::{null, null_mut},
    sync::LazyLock,
};

use windows_sys::Win32::{
    Foundation::{FALSE, FILETIME},
    System::{
        JobObjects::{
            AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
            JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation,
            JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
        },
        Threading::{GetCurrentProcess, GetProcessTimes},
    },
};

/// `None` where Click may not join a job. The command then runs all the same.
static JOB: LazyLock<Option<OwnedHandle>> = LazyLock::new(|| {
    // SAFETY: the calls take no buffer, and the new handle has no other owner.
    unsafe {
        let job =
            OwnedHandle::try_from(HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null()))).ok()?;
        (AssignProcessToJobObject(job.as_raw_handle(), GetCurrentProcess()) != FALSE).then_some(job)
    }
});

/// Says whether the processes that Click starts end with it. It holds for those that run already too.
pub fn end_with_click(ends: bool) {
    let Some(job) = &*JOB else { return };
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    // A process that asks to leave the job would otherwise fail to start.
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_BREAKAWAY_OK | if ends { JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE } else { 0 };
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the buffer has the type and size that this class reads.
    unsafe { SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) };
}

/// What all descendants have used together.
pub fn child_processor_ms() -> u64 {
    const STEPS_PER_MS: u64 = 10_000;
    let Some(job) = &*JOB else { return 0 };
    let (mut all, mut times) = (JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default(), [FILETIME::default(); 4]);
    let [created, ended, kernel, user] = &mut times;
    let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&all) as u32);
    // SAFETY: each buffer has the type and size that its call fills in. After a failure it is still zero.
    unsafe {
        QueryInformationJobObject(job.as_raw_handle(), class, (&raw mut all).cast(), size, null_mut());
        GetProcessTimes(GetCurrentProcess(), created, ended, kernel, user);
    }
    let steps = |time: &FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    (all.TotalKernelTime + all.TotalUserTime).cast_unsigned().saturating_sub(steps(kernel) + steps(user))
        / STEPS_PER_MS
}
