use std::{ffi::OsString, fs, path::Path};

use serde_json::json;

use super::{Recognition, find, is_known_program, recognise};
use crate::runners::Purpose;

fn argv(line: &str) -> Vec<OsString> {
    shlex::split(line).unwrap().into_iter().map(OsString::from).collect()
}

/// The adapter's name, or what else became of the line.
fn outcome(line: &str, folder: &Path) -> String {
    match recognise(&argv(line), folder) {
        Recognition::Check(adapter) => adapter.name().to_owned(),
        Recognition::Untouched { .. } => "untouched".into(),
        Recognition::Unknown => "unknown".into(),
    }
}

/// Each row is an outcome, a colon, and the lines that have it, separated by `|`.
#[track_caller]
fn assert_outcomes(folder: &Path, table: &str) {
    let mut wrong = Vec::new();
    for (expected, lines) in table.lines().filter_map(|row| row.trim().split_once(": ")) {
        for line in lines.split(" | ") {
            let found = outcome(line, folder);
            let first = line.split(' ').next().unwrap();
            if found != expected {
                wrong.push(format!("`{line}` is {found}, not {expected}"));
            } else if found != "unknown" && !first.contains('/') && !is_known_program(first) {
                wrong.push(format!("{first} is no known program"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn package(scripts: serde_json::Value) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_package(folder.path(), json!({ "scripts": scripts }));
    folder
}

fn write_package(folder: &Path, manifest: serde_json::Value) {
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("package.json"), manifest.to_string()).unwrap();
}

#[test]
fn checks_are_known_in_every_spelling() {
    assert_outcomes(
        package(json!({})).path(),
        "pytest: pytest | py.test -q | .venv/bin/pytest tests | python -m pytest | python3.12 -Bum pytest -q
         pytest: python -W error -X dev -m pytest | python -mpytest | venv/Scripts/python.exe -m pytest
         pytest: uv run pytest | uv run --with ruff --frozen -p 3.12 python -m pytest | uv -q run -m pytest
         pytest: uv run -- pytest | uvx pytest | poetry run pytest | poetry -C sub run pytest | pdm run pytest
         pytest: timeout 60 pytest | timeout -k 5 --signal=KILL 1m env A=1 nice -n5 pytest | pipenv run pytest
         pytest: coverage run --branch -m pytest | python -m coverage run -m pytest
         unittest: python -m unittest | python3 -m unittest discover -s tests
         unittest: coverage run -m unittest
         django test: python manage.py test app | ./manage.py test | django-admin test | python -m django test
         django test: uv run manage.py test | coverage run --source=. manage.py test | python -Wa src/manage.py test
         runtests.py: python runtests.py | tests/runtests.py basic | poetry run python -B tests/runtests.py
         ruff check: ruff check . | ruff check --diff --fix | uv tool run ruff@0.5 check | python -m ruff check
         ruff format: ruff format --check
         mypy: mypy --strict src | python -m mypy .
         vitest: vitest run | npx vitest run | npx -y vitest@latest --run | pnpm exec vitest run | pnpm vitest run
         vitest: yarn vitest run | npm exec -- vitest run | node_modules/.bin/vitest --watch=false
         jest: jest -w 2 | jest --watchAll=false | node --experimental-vm-modules node_modules/jest/bin/jest.js
         eslint: eslint . | eslint --fix-dry-run . | yarn run eslint . | pnpm dlx eslint
         tsc: tsc --noEmit | npx -p typescript tsc -b -v | tsc --watch false
         biome check: biome check | npx @biomejs/biome check .
         cargo test: cargo test | cargo +nightly --locked t -- --nocapture | cargo --color never test
         cargo nextest: cargo nextest run | cargo nextest --profile ci run
         cargo check: cargo check --all-targets
         cargo clippy: cargo clippy -- -D warnings
         cargo build: cargo build --release
         go test: go test ./... | go -C sub test -count=1 -run X
         go vet: go vet ./...
         go build: go build -o out .
         mvn: mvn test | ./mvnw -q -pl core clean verify -Dtest=A
         gradle: gradle test --tests A | ./gradlew :app:check -x lint | gradle clean build
         dotnet test: dotnet test
         dotnet build: dotnet build -c Release
         ctest: ctest --test-dir build
         cmake --build: cmake --build build -j 2
         make test: make test | make -j 4 -C sub test V=1
         make check: gmake check",
    );
}

#[test]
fn writing_and_interactive_forms_are_untouched() {
    assert_outcomes(
        package(json!({})).path(),
        "untouched: pytest --pdb | uv run pytest --pdb | coverage run -a -m pytest | mypy --install-types
         untouched: python manage.py test --pdb | python runtests.py --help
         untouched: ruff check --fix | ruff format | ruff check -w | ruff check - | ruff check --help
         untouched: vitest watch | vitest run -u | npx vitest --ui | vitest run --inspect-brk | vitest --version
         untouched: jest --watch | jest -u | env NODE_OPTIONS=--inspect jest | node --inspect node_modules/.bin/jest
         untouched: eslint --fix . | eslint --stdin | tsc -w | tsc --WATCH | tsc --init | tsc -b --clean
         untouched: biome check --write | cargo clippy --fix | env INSTA_UPDATE=always cargo test
         untouched: go test -fuzz=X | go test ./... -update | go test -bench . | mvn test -Dmaven.surefire.debug
         untouched: gradle test --continuous | make -n test | cmake --build b --target install | ctest -N",
    );
}

#[test]
fn everything_else_is_unknown() {
    assert_outcomes(
        package(json!({"start": "jest", "check": "tsc"})).path(),
        "unknown: ls | python | python script.py -m pytest | python -c pytest | python -m pip install pytest
         unknown: python -i -m pytest | python - | unittest | uv run --with pytest script.py | uv add pytest
         unknown: uv run --new-flag pytest script.py | poetry add pytest | coverage run script.py -m pytest
         unknown: python manage.py migrate | django-admin shell test | python manage.py | python make test
         unknown: node jest.js | npm install | npm install jest | npm start | npm run start | npm test | npm
         unknown: npx cowsay jest | pnpm add vitest | yarn add jest | yarn | yarn check | biome migrate
         unknown: cargo run -- test | cargo install cargo-nextest | cargo nextest list | go run . test
         unknown: mvn install | mvn clean | mvn test deploy | gradle bootRun | gradle test publish | dotnet run
         unknown: make | make install | make test install | make -C test | cmake -B build | timeout 5 | env | uv -p",
    );
    assert_eq!(outcome("", Path::new(".")), "unknown");
}

#[test]
fn a_script_is_judged_by_what_it_runs() {
    let folder = package(json!({
        "test": "cross-env TZ=UTC vitest run", "test:unit": "mocha", "test:watch": "mocha", "test:ci": "npm run hidden",
        "lint": "eslint . --fix", "lint:css": "prettier -w .", "lint:js": "biome lint", "lint:all": "run-s tidy:*",
        "typecheck": "tsc && cd web && tsc", "prebuild": "prettier --write .", "build": "tsc",
        "check": "concurrently \"tsc\" \"npm:tidy:js\"", "hidden": "sh -c 'jest --watch'", "tidy:js": "eslint --fix",
        "test:loop": "npm run test:loop && npm run test:loop", "test:odd": "mocha --watch 'unclosed",
    }));
    assert_outcomes(
        folder.path(),
        "vitest: npm test | npm t | npm run test -- a.test.js | npm -s run-script test | pnpm test | pnpm t
         vitest: yarn test | yarn run test | pnpm run --silent test | timeout 9 npm test
         biome lint: npm run lint:js
         tsc: npm run build --ignore-scripts
         mocha: npm run test:unit
         pnpm typecheck: pnpm typecheck
         untouched: npm run lint | yarn lint:css | npm run lint:all | npm run build | npm run check
         untouched: npm run test:ci | npm run test:watch | npm run test:loop | npm run test:odd
         untouched: npm test -- -u | npm test --watch | pnpm test --watch | yarn test -- -u | pnpm test:unit --watch
         unknown: npm run hidden | npm run test:missing",
    );
    let Recognition::Untouched { why } = recognise(&argv("npm run build"), folder.path()) else { panic!() };
    assert_eq!(why, "in the script `prebuild`, `prettier --write` rewrites files");
    let Recognition::Check(types) = recognise(&argv("npm run typecheck"), folder.path()) else { panic!() };
    assert_eq!(types.purpose(), Purpose::Analysis);
}

#[test]
fn a_script_is_followed_through_nyc_and_pnpms_patterns() {
    let folder = package(json!({
        "test": "pnpm run \"/^unit:.*/\"", "unit:a": "jest", "test:all": "pnpm run '/^unit:|^live/'",
        "live": "mocha -w", "test:nyc": "nyc -r text _mocha -w", "test:npm": "npm run /^live/",
    }));
    assert_outcomes(
        folder.path(),
        "pnpm test: pnpm test
         npm test:npm: npm run test:npm
         untouched: pnpm test:all | npm run test:nyc",
    );
}

#[test]
fn scripts_are_found_in_other_folders_and_workspaces() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    write_package(root, json!({"workspaces": ["packages/*"], "scripts": {"lint": "pnpm -r lint"}}));
    write_package(
        &root.join("packages/a"),
        json!({"name": "@x/a", "scripts": {"lint": "eslint", "test": "jest"}}),
    );
    write_package(&root.join("packages/b"), json!({"name": "b", "scripts": {"lint": "eslint --fix"}}));
    fs::create_dir(root.join("packages/a/src")).unwrap();
    assert_outcomes(
        root,
        "jest: npm --prefix packages/a test | pnpm -C packages/a/src test | yarn --cwd packages/a test
         npm lint: npm run lint -w packages/a
         pnpm lint: pnpm --filter @x/a lint
         yarn lint: yarn workspace @x/a lint
         npm test: npm test --workspaces --if-present
         untouched: npm run lint | npm run lint -ws | pnpm -F b lint | yarn workspaces run lint",
    );
}

#[test]
fn a_manifest_may_have_a_byte_order_mark_or_be_broken() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("\u{feff}{\"scripts\":\r\n{\"test\":\"jest\"}}\r\n", "jest"),
        ("{\"scripts\":", "unknown"),
        ("{\"scripts\":{\"test\":1}}", "unknown"),
        ("[]", "unknown"),
    ];
    for (text, expected) in cases {
        fs::write(folder.path().join("package.json"), text).unwrap();
        assert_eq!(outcome("npm test", folder.path()), expected, "{text}");
    }
}

#[test]
fn the_only_tool_is_found_behind_its_wrappers() {
    let folder = package(json!({
        "test": "TZ=UTC vitest run --silent", "test:outer": "npm test -- --bail 1", "test:lost": "npm test",
        "test:chain": "tsc && jest", "pretest:hooked": "tsc", "test:hooked": "jest", "test:glob": "jest src/*",
        "test:comment": "jest # all", "test:log": "jest > log",
    }));
    let of =
        |line: &str| find(&argv(line), folder.path()).ok()?.0.route.map(|route| (route.tool, route.typed));
    for (line, tool, typed) in [
        ("pytest -q", "pytest", 1),
        ("timeout 9 uv run python -m unittest -v", "unittest", 1),
        ("go test ./...", "go", 2),
        ("npx jest a", "jest", 1),
        ("node --import tsx --test a", "node --test", 4),
        ("npm test", "vitest", 0),
        ("npm test -s -- a", "vitest", 1),
        ("bun run test a", "vitest", 1),
        ("yarn test:outer a", "vitest", 1),
    ] {
        assert_eq!(of(line), Some((tool, typed)), "{line}");
    }
    for script in ["lost", "chain", "hooked", "glob", "comment", "log"] {
        assert_eq!(of(&format!("npm run test:{script}")), None, "{script}");
    }
    for line in ["npm exec jest", "npm test a -- b", "bun test", "node script.js --test"] {
        assert_eq!(of(line), None, "{line}");
    }
}
