//! What one test leaves for another.

use super::{PYTEST, add_modules, append, counts, like_bare, project, rewrite};

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_new_test_that_pollutes_fails_a_later_one() {
    let repo = add_modules(project(&[("app.py", "SETTINGS = {'debug': False}\n")]));
    append(&repo, "test_c.py", "import app\ndef test_default(): assert not app.SETTINGS['debug']\n");
    like_bare(&repo, PYTEST).exits(0);
    append(&repo, "test_b.py", "import app\ndef test_on(): app.SETTINGS['debug'] = True\n");
    like_bare(&repo, PYTEST).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_failure_is_believed_only_behind_its_predecessors() {
    let repo = add_modules(project(&[]));
    // The tracker does not look inside a library's objects.
    append(&repo, "test_a.py", "import decimal\ndef test_sets(): decimal.getcontext().prec = 5\n");
    like_bare(&repo, PYTEST).exits(0);
    let test = "import decimal, os\ndef test_needs():\n    os.mkdir('made')\n    assert decimal.getcontext().prec == 5\n    os.rmdir('made')\n";
    repo.write("test_bb.py", test);
    like_bare(&repo, PYTEST).exits(0);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_wide_fixture_is_set_up_once_for_the_tests_that_run() {
    let conftest = "import pytest, sqlite3\n@pytest.fixture(scope='session')\ndef db():\n    connection = sqlite3.connect(':memory:')\n    connection.execute('create table users(name unique)')\n    yield connection\n    connection.close()\n";
    let insert = "def test_insert(db): db.execute('insert into users values (1)')\n";
    let repo = add_modules(project(&[("conftest.py", conftest)]));
    append(&repo, "test_c.py", insert);
    like_bare(&repo, PYTEST).exits(0);
    append(&repo, "test_b.py", insert);
    like_bare(&repo, PYTEST).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_wide_fixtures_failed_teardown_goes_to_its_last_test() {
    let conftest = "import pytest\n@pytest.fixture(scope='session', autouse=True)\ndef wide():\n    yield\n    assert open('flag').read() == 'up'\n";
    let repo = add_modules(project(&[("conftest.py", conftest), ("flag", "up")]));
    like_bare(&repo, PYTEST).exits(0);
    rewrite(&repo, "a");
    counts(like_bare(&repo, PYTEST).exits(0), 1, 5);
    repo.write("flag", "down");
    like_bare(&repo, PYTEST).exits(1);
    like_bare(&repo, &["pytest", "-v", "test_a.py"]).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_fixture_that_a_test_asks_for_as_it_runs_can_be_overridden() {
    let fixture = |value| format!("import pytest\n@pytest.fixture\ndef value(): return {value}\n");
    let test = "def test_asks(request): assert request.getfixturevalue('value') == 1\n";
    let repo = project(&[("conftest.py", &fixture(1)), ("unit/test_it.py", test)]);
    like_bare(&repo, PYTEST).exits(0);
    repo.write("unit/conftest.py", fixture(2));
    like_bare(&repo, PYTEST).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn with_a_thread_running_nothing_is_left_out_in_front_of_a_test() {
    let conftest =
        "import threading, time\nthreading.Thread(target=time.sleep, args=(600,), daemon=True).start()\n";
    let repo = add_modules(project(&[("conftest.py", conftest)]));
    like_bare(&repo, PYTEST);
    rewrite(&repo, "b");
    counts(like_bare(&repo, PYTEST), 3, 3);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_a_test_drops_is_gone_once_it_collects_garbage() {
    let tests = "import gc, sys, weakref\nimport app\n
def test_held_by_a_module():
    gone = weakref.ref(app.HELD.pop())
    gc.collect()
    assert gone() is None\n
def test_a_class_of_its_own():
    class Local: pass
    gone = weakref.ref(Local)
    assert not hasattr(Local(), Local.__name__)
    del Local
    gc.collect()
    assert gone() is None\n
def test_held_by_an_unloaded_module():
    import late
    gone = weakref.ref(late.IT)
    del sys.modules['late'], late
    gc.collect()
    assert gone() is None\n";
    let app = "class Thing: pass\nHELD = [Thing()]\n";
    let repo = project(&[
        ("app.py", app),
        ("late.py", "import app\nIT = app.Thing()\nIT.itself = IT\n"),
        ("test_it.py", tests),
    ]);
    like_bare(&repo, PYTEST).exits(0);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_test_that_may_see_an_object_kept_alive_runs_again_without_the_helper() {
    let tests = "import app\ndef test_it():\n    app.HELD.clear()\n    assert not app.LIVING\n";
    let app = "import weakref\nclass Thing: pass\nHELD = [Thing()]\nLIVING = weakref.WeakSet(HELD)\n";
    let repo = project(&[("app.py", app), ("test_it.py", tests)]);
    let answer = repo.ask(PYTEST).exits(0);
    assert!(answer.done.stderr.contains("may expect an object to be freed"), "{answer:#?}");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_test_that_waits_for_an_object_to_go_sees_it_go() {
    let tests = "import time, weakref, app\n
def test_allocates():
    gone, junk = weakref.ref(app.HELD.pop()), []
    while gone() is not None:
        junk = [[] for _ in range(50_000)]\n
def test_sleeps():
    gone = weakref.ref(app.HELD.pop())
    while gone() is not None:
        time.sleep(0.01)\n";
    let app = "class Thing: pass\nHELD = [Thing(), Thing()]\nHELD[1].itself = HELD[1]\n";
    let repo = project(&[("app.py", app), ("test_it.py", tests)]);
    like_bare(&repo, &["timeout", "60", "pytest", "-v"]).exits(0);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_discarded_attempt_leaves_the_files_as_it_found_them() {
    let tests = "import pathlib, shutil, sys, app\n
def test_first():
    assert pathlib.Path('overwritten').read_text() == 'old'\n
def test_second():
    with open('appended', 'a') as file: file.write('+')
    if app.is_rough():
        pathlib.Path('overwritten').write_text('new')
        shutil.rmtree('folder')
        pathlib.Path('link').unlink()
        pathlib.Path('made').mkdir()
        assert False, open('appended').read()\n";
    let repo = project(&[("app.py", "def is_rough(): return False\n"), ("test_it.py", tests)]);
    let reset = "rm -rf made folder; mkdir folder; : >folder/file; ln -sf made link; printf old | tee appended >overwritten";
    repo.sh(reset);
    repo.ask(PYTEST).exits(0);
    repo.write("app.py", "def is_rough(): return True\n");
    repo.sh(reset);
    let answer = repo.ask(PYTEST).exits(1);
    assert!(answer.done.stdout.contains("1 failed, 1 passed"), "{answer:#?}");
    assert!(answer.done.stdout.contains("AssertionError: old+\n"), "{answer:#?}");
    assert_eq!(repo.read("appended"), "old+");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_the_project_freezes_stays_frozen() {
    let conftest = "import gc, weakref
class Thing: pass
def pytest_collection_finish():
    global GONE
    thing = Thing()
    thing.itself, GONE = thing, weakref.ref(thing)
    gc.freeze()\n";
    let tests = "import gc, conftest\ndef test_it():\n    gc.collect()\n    assert conftest.GONE()\n";
    let answer = project(&[("conftest.py", conftest), ("test_it.py", tests)]).ask(PYTEST).exits(0);
    assert!(!answer.done.stderr.contains("again"), "{answer:#?}");
}
