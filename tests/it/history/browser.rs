//! Headless Chromium, driven through the DevTools protocol over a pair of pipes.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use crate::support::Repo;

/// Chromium takes commands on descriptor 3 and answers on 4. No name resolves, so it stays offline.
const LAUNCH: &str = "exec timeout 300 chromium --headless --disable-gpu --disable-dev-shm-usage \
    $([ $(id -u) = 0 ] && echo --no-sandbox) \
    --disable-background-networking --disable-component-update --no-first-run --hide-scrollbars \
    --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --user-data-dir=\"$HOME/chromium\" \
    --remote-debugging-pipe 3<&0 4>&1 </dev/null >/dev/null 2>&1";

pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    loads: u64,
    /// Exceptions and violations of the content security policy.
    pub errors: Vec<Value>,
}

impl Browser {
    pub fn start(repo: &Repo) -> Self {
        let found = repo.run(&["sh", "-c", "command -v chromium"]);
        assert_eq!(found.code, 0, "chromium is missing. Run: tests/toolbox/install chromium");
        let mut command = repo.command(&["sh", "-c", LAUNCH]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, answers, session: None, calls: 0, loads: 0, errors: Vec::new() };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached =
            browser.call("Target.attachToTarget", json!({"targetId": tab["targetId"], "flatten": true}));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        self.process.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
        loop {
            let answer = self.receive();
            if answer["id"] == self.calls {
                assert!(answer["error"].is_null(), "{method}: {answer}");
                return answer["result"].clone();
            }
        }
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.answers.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "Chromium ended");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        if message["method"] == "Runtime.exceptionThrown" || message["params"]["entry"]["level"] == "error" {
            self.errors.push(message.clone());
        }
        self.loads += u64::from(message["method"] == "Page.loadEventFired");
        message
    }

    pub fn open(&mut self, url: &str) {
        let before = self.loads;
        self.call("Page.navigate", json!({"url": url}));
        while self.loads == before
            || self.eval("location.href + document.readyState") != format!("{url}complete")
        {
            self.eval("new Promise(resolve => setTimeout(resolve, 20))");
        }
    }

    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].clone()
    }

    /// Waits until an expression is true, also across a reload.
    #[track_caller]
    pub fn until(&mut self, expression: &str) {
        let holds = (0..600).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            let params = json!({"expression": expression, "returnByValue": true});
            self.call("Runtime.evaluate", params)["result"]["value"] == true
        });
        assert!(holds, "{expression}");
    }

    pub fn reload(&mut self) {
        let before = self.loads;
        self.call("Page.reload", json!({}));
        while self.loads == before {
            self.receive();
        }
    }

    /// The visible text of each element that a selector matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let script =
            format!("[...document.querySelectorAll({selector:?})].map(element => element.innerText)");
        serde_json::from_value(self.eval(&script)).unwrap()
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let centre = self.eval(&format!(
            "{{ const element = document.querySelector({selector:?});
                element.scrollIntoView({{block: 'center'}});
                const box = element.getBoundingClientRect();
                [box.x + box.width / 2, box.y + box.height / 2] }}"
        ));
        for step in ["mousePressed", "mouseReleased"] {
            let event =
                json!({"type": step, "x": centre[0], "y": centre[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses a character's key, or a named one.
    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            "Tab" => (9, ""),
            "ArrowRight" => (39, ""),
            "ArrowDown" => (40, ""),
            character => (0, character),
        };
        for step in ["keyDown", "keyUp"] {
            let event = json!({"type": step, "key": key, "text": text, "windowsVirtualKeyCode": code});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    pub fn resize(&mut self, width: u32) {
        let metrics = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }
}

impl Drop for Browser {
    /// Chromium exits when its pipe closes, which `wait` does first.
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}
