//! Offline, with the plugins and the JUnit that Debian ships.

use super::{check, project};
use crate::support::Repo;

const SOURCE: &str = "src/main/java/Calc.java";
const POM: &str = "<project><modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>calc</artifactId><version>1</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
  </properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
</project>\n";
const BUILD: &str = "apply plugin: 'java'
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n";
const TEST: &str = "public class CalcTest {
  @org.junit.Test public void adds() { org.junit.Assert.assertEquals(3, Calc.add(1, 2)); }
}\n";

fn calculator() -> Repo {
    let mut repo = project(&[
        ("pom.xml", POM),
        ("build.gradle", BUILD),
        (SOURCE, "class Calc { static int add(int a, int b) { return a + b; } }\n"),
        ("src/test/java/CalcTest.java", TEST),
    ]);
    // Java takes these folders from the user database and from a constant, not from the environment.
    let (home, temp) = (repo.scratch.join("home"), repo.scratch.join("tmp"));
    repo.set(
        "JAVA_TOOL_OPTIONS",
        format!("-Duser.home={} -Djava.io.tmpdir={}", home.display(), temp.display()),
    );
    repo
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_maven() {
    let repo = calculator();
    repo.sh("mkdir ~/.m2 && cp -rL /usr/share/maven-repo ~/.m2/repository");
    check(&repo, "mvn -o test").is_reused("Tests run: 1").catches(SOURCE, "a + b", "a - b");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_gradle_without_its_daemon() {
    check(&calculator(), "gradle --offline --no-daemon test")
        .is_reused("BUILD SUCCESSFUL")
        .catches(SOURCE, "a + b", "a - b");
}

struct Daemon<'a>(&'a Repo);

impl Drop for Daemon<'_> {
    fn drop(&mut self) {
        self.0.run(&["gradle", "--stop"]);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_gradle_with_its_daemon_always_runs() {
    let repo = calculator();
    let _daemon = Daemon(&repo);
    repo.sh("gradle --offline --daemon test");
    let tests = check(&repo, "gradle --offline --daemon test");
    tests.runs().exits(0);
    tests.runs().exits(0);
    tests.catches(SOURCE, "a + b", "a - b");
}
