use std::time::Duration;

use super::{Change, Past, Plan, Selection, Selector, Terms, Wanted};
use crate::{
    model::{
        Check, Dependency, Digest, Executable, Exit, Exposure, Function, Input, ObjectId, Outcome,
        OutputInfo, Reason, Receipt, Results, State, StdinUse, StoredPath, TestResult, Time, Unit,
    },
    reuse::{Lifetimes, Rule},
};

const NOW: Time = Time(1_000_000);

fn source() -> Input {
    Input { path: StoredPath::in_workspace("price.py"), state: State::Absent }
}

fn receipt() -> Receipt {
    let id = ObjectId([0; 32]);
    Receipt {
        check: Check { argv: Vec::new(), folder: "".into(), platform: String::new() },
        files: Vec::new(),
        root: source().path,
        started: NOW,
        duration_ms: 0,
        bare_ms: 0,
        agent: String::new(),
        sandbox: String::new(),
        tree_before: id,
        tree_after: id,
        head: None,
        environment: id,
        executable: Executable { path: source().path, content: Digest([0; 32]) },
        policy: None,
        observations: Vec::new(),
        watched: Vec::new(),
        stdin: StdinUse::Untouched,
        exit: Exit::Code(0),
        output: OutputInfo { id, bytes: 0, merged: false, terminal: false },
        summary: String::new(),
        exposure: Exposure::None,
        obstacle: None,
        results: None,
        suite: None,
    }
}

/// Each word is a test's name and its marks: `*` its input changed, `!` it failed, `+` it leaves state,
/// `~` it shares state, `<` it needs the test before it, `'` it ran at another time, `?` it is flaky.
fn record(tests: &str, is_part: bool) -> Past {
    let (mut results, mut changes) = (Results::default(), Vec::new());
    for (place, word) in (0u32..).zip(tests.split(' ')) {
        results.dependencies.push(Dependency::Path(source()));
        changes.push(if word.contains('*') {
            Change::Broken(Reason::InputChanged.into())
        } else {
            Change::None
        });
        results.units.push(Unit { dependencies: vec![place], needs: Vec::new() });
        results.tests.push(result(word, place));
    }
    Past::new(ObjectId([0; 32]), receipt(), results, is_part, &changes)
}

fn result(word: &str, place: u32) -> TestResult {
    TestResult {
        id: word[..1].into(),
        file: 0,
        outcome: if word.contains('!') { Outcome::Failed } else { Outcome::Passed },
        microseconds: 1,
        ran_at: Time(NOW.0 - u64::from(word.contains('\''))),
        unit: place,
        leaves_state: word.contains('+'),
        shares_state: word.contains('~'),
        after: Vec::from_iter(word.contains('<').then(|| place - 1)),
        is_flaky: word.contains('?'),
        report: None,
    }
}

fn select(wanted: &str, newest_first: Vec<Past>) -> Selection {
    let tests: Vec<_> = wanted.chars().map(|name| Wanted { id: name.to_string().into(), file: 0 }).collect();
    let hour = Duration::from_secs(3600);
    let lifetimes = Lifetimes { pass: hour, failure: hour, unobserved: hour };
    let terms = Terms { now: NOW, sandbox: "", lifetimes, function_level: true, rules: &[Rule::default()] };
    let mut selector = Selector::new(&tests, terms);
    newest_first.into_iter().for_each(|past| selector.consider(past));
    let mut selection = selector.finish(Reason::NoReceipt.into());
    selection.settle();
    selection
}

/// A record in brackets is of a part of the suite.
fn running(wanted: &str, newest_first: &[&str]) -> String {
    let records =
        newest_first.iter().map(|text| record(text.trim_matches(['(', ')']), text.starts_with('(')));
    let selection = select(wanted, records.collect());
    wanted
        .chars()
        .zip(selection.plans())
        .filter(|(_, plan)| matches!(plan, Plan::Run(_)))
        .map(|(name, _)| name)
        .collect()
}

#[test]
fn only_new_and_changed_tests_run() {
    assert_eq!(running("abcd", &["a b* c"]), "bd");
    assert_eq!(running("ca", &["a b* c"]), "");
    assert_eq!(running("abc", &["a b* c", "a* b c*"]), "", "going back finds an older result");
}

#[test]
fn what_a_running_test_needs_runs_before_it() {
    assert_eq!(running("abcd", &["a+ b c* d+"]), "ac");
    assert_eq!(running("abcd", &["a b c< d<*"]), "bcd");
}

#[test]
fn a_result_holds_only_behind_the_tests_that_share_state_with_it() {
    assert_eq!(running("b", &["a+ b"]), "b");
    assert_eq!(running("b", &["a b<"]), "b");
    assert_eq!(running("ba", &["a~ b"]), "", "it does not use what the other leaves");
    assert_eq!(running("ba", &["a b~"]), "a");
    assert_eq!(running("ab", &["(b)", "a~ b*"]), "b");
    assert_eq!(running("ab", &["(b)", "a~ b"]), "", "the whole run still speaks for it");
    assert_eq!(running("ab", &["(a~)", "a* b"]), "b", "it never ran behind this version");
}

#[test]
fn a_failure_holds_only_behind_the_very_same_results() {
    assert_eq!(running("abc", &["a b! c*"]), "c");
    assert_eq!(running("abc", &["a* b! c"]), "ab");
    assert_eq!(running("bc", &["a b! c"]), "b");
    assert_eq!(running("ab", &["(a')", "a* b!"]), "b");
    assert_eq!(running("ab", &["(b!)", "a b"]), "b", "an older pass does not overrule it");
}

#[test]
fn a_repeated_failure_is_believed_only_if_it_followed_the_held_tests() {
    let believed = |records: &[(&str, bool)]| {
        let records = records.iter().map(|(text, is_part)| record(text, *is_part)).collect();
        select("abc", records).setbacks().iter().map(|(position, _)| *position).collect::<Vec<_>>()
    };
    assert_eq!(believed(&[("a* b c!", false)]), [2]);
    assert!(believed(&[("c!", true), ("a* b c", false)]).is_empty());
    assert!(believed(&[("b'", true), ("a b* c!", false)]).is_empty());
}

#[test]
fn a_test_that_changes_its_outcome_on_the_same_inputs_is_flaky() {
    let flaky = |tests| select("ab", vec![record(tests, false)]).flaky([(1, Outcome::Failed)].into_iter());
    assert_eq!(flaky("a b"), [1]);
    assert!(flaky("a b*").is_empty() && flaky("a* b").is_empty() && flaky("a b!").is_empty());
    assert_eq!(running("ab", &["a b?", "a b"]), "b");
}

#[test]
fn a_changed_member_reaches_the_tests_with_its_scope_and_a_mention() {
    let function = Function { name: "rounded".into(), body: Digest([0; 32]) };
    let dependencies = vec![
        Dependency::Scope { file: source(), members: Vec::new() },
        Dependency::Function { file: source(), function },
        Dependency::Mention("LIMIT".into()),
        Dependency::Mention("OTHER".into()),
        Dependency::MentionOfAll(Some(source().path)),
        Dependency::MentionOfAll(Some(StoredPath::in_workspace("other.py"))),
    ];
    let causes = |member: &str| {
        let units = [
            (vec![0], vec![5]),
            (vec![], vec![5]),
            (vec![0, 3, 5], vec![]),
            (vec![0, 4], vec![]),
            (vec![3], vec![]),
            (vec![1, 2], vec![]),
        ];
        let results = Results {
            dependencies: dependencies.clone(),
            units: units.into_iter().map(|(dependencies, needs)| Unit { dependencies, needs }).collect(),
            tests: (0..).zip(["a", "b", "c", "d"]).map(|(place, name)| result(name, place)).collect(),
            ..Results::default()
        };
        let mut changes = vec![Change::None; dependencies.len()];
        changes[0] = Change::Members(source().path, vec![member.into()]);
        let selection =
            select("abcd", vec![Past::new(ObjectId([0; 32]), receipt(), results, false, &changes)]);
        let said =
            |plan: &Plan| if let Plan::Run(cause) = plan { cause.detail.to_string() } else { String::new() };
        selection.plans().iter().map(said).collect::<Vec<_>>()
    };
    assert_eq!(
        causes("LIMIT@Cart"),
        ["Cart.LIMIT in price.py, through rounded", "", "", "Cart.LIMIT in price.py"]
    );
    assert_eq!(
        causes("*@Cart").iter().map(String::is_empty).collect::<Vec<_>>(),
        [false, true, false, false]
    );
}
