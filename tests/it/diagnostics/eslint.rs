use super::{TSCONFIG, assert_errors, project, warm_agent};

const RULES: &str = r#"{"eqeqeq": "error", "no-console": "warn"}"#;

fn reports_new_errors_but_no_warnings(packages: &str, config: &str, text: &str) {
    let repo = project(packages, &[(config, text), ("src/a.js", "f(1 == 2);\n")]);
    let agent = warm_agent(&repo, "src/a.js");
    assert_eq!(agent.write("src/a.js", "console.log(1);\nf(1 == 2);\n"), "");
    assert_errors(&agent.write("src/a.js", "f(1 == 2);\r\nf(3 == 4);\r\n"), &["src/a.js:2 eqeqeq"]);
    assert_errors(&agent.write("src/a.js", "f(;\n"), &["src/a.js:1 eslint"]);
    assert_eq!(agent.write("src/ignored.js", "f(1 == 2);\n"), "");

    repo.write(config, text.replace("warn", "error"));
    let agent = warm_agent(&repo, "src/a.js");
    assert_errors(&agent.write("src/a.js", "console.log(1);\n"), &["src/a.js:1 no-console"]);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_flat_config() {
    let config = format!("export default [{{ ignores: ['**/ignored.js'] }}, {{ rules: {RULES} }}];\n");
    reports_new_errors_but_no_warnings("main", "eslint.config.mjs", &config);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_legacy_config() {
    let config = format!(r#"{{"root": true, "ignorePatterns": ["ignored.js"], "rules": {RULES}}}"#);
    reports_new_errors_but_no_warnings("eslint8", ".eslintrc.json", &config);
}

fn a_changed_export_breaks_a_rule_in_its_importer(parser_options: &str) {
    let config = format!(
        "import ts from 'typescript-eslint';
         export default [ts.configs.base, {{
           files: ['**/*.ts'],
           languageOptions: {{ parserOptions: {parser_options} }},
           rules: {{ '@typescript-eslint/no-floating-promises': 'error' }},
         }}];"
    );
    let (plain, asynchronous) = ("export function save() {}\n", "export async function save() {}\n");
    let user = "import { save } from './a';\nsave();\n";
    let mut repo = project(
        "main",
        &[
            ("eslint.config.mjs", &config),
            ("tsconfig.json", TSCONFIG),
            ("src/a.ts", plain),
            ("src/user.ts", user),
        ],
    );
    repo.set("CI", "true");
    let agent = warm_agent(&repo, "src/a.ts");
    let floating = |place: &str| format!("{place} @typescript-eslint/no-floating-promises");
    assert_errors(&agent.write("src/a.ts", asynchronous), &[&floating("src/user.ts:2")]);

    // The warm linter must also see what changes behind its back.
    repo.write("src/a.ts", plain);
    assert_eq!(agent.write("src/user.ts", &format!("{user}save();\n")), "");
    repo.write("src/b.ts", asynchronous);
    assert_errors(&agent.write("src/user.ts", &user.replace("./a", "./b")), &[&floating("src/user.ts:2")]);
    assert_errors(&agent.write("src/c.ts", &user.replace("./a", "./b")), &[&floating("src/c.ts:2")]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_type_aware_rules_with_the_project_service() {
    a_changed_export_breaks_a_rule_in_its_importer("{ projectService: true }");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_type_aware_rules_with_a_named_project() {
    a_changed_export_breaks_a_rule_in_its_importer("{ project: './tsconfig.json' }");
}
