//! Payloads, held against the calls that they were made from.

use click::{
    host::payload::Payload,
    model::hook::{Call, Host, Moment, Tool},
};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::targets;
use crate::test_cases::seeded;

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        ".{0,6}".prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        let key = "command|file_path|offset|stdout|file|content|prompt";
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn any_sample() -> impl Strategy<Value = Value> {
    let samples = (targets::ALL.iter().find(|target| target.name == "payloads").unwrap().samples)();
    prop::sample::select(samples).prop_map(|bytes| serde_json::from_slice(&bytes).unwrap())
}

fn moment(payload: &str) -> anyhow::Result<Option<Moment>> {
    Ok(Payload::read(payload.as_bytes())?.event(Host::Claude)?.map(|event| event.moment))
}

proptest! {
    #![proptest_config(seeded(400))]

    /// As a JavaScript host sends it: any UTF-16, with halves of pairs and backslashes before a `u`.
    #[test]
    fn a_command_arrives_as_it_was_sent(
        units in prop::collection::vec(prop_oneof![any::<u16>(), 0xd7ff..=0xe000u16, Just(0x5c), Just(0x75)], 0..9),
    ) {
        let escape = |unit: &u16| match unit {
            0x5c => r"\\".to_owned(),
            0x75 => "ud83d".to_owned(),
            _ => format!("\\u{unit:04x}"),
        };
        let fields = json!({"hook_event_name": "PreToolUse", "cwd": "/w", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "@"}});
        let payload = fields.to_string().replace('@', &units.iter().map(escape).collect::<String>());
        let Ok(Some(Moment::BeforeTool(Call { tool: Tool::Shell { line, .. }, .. }))) = moment(&payload) else {
            panic!("{payload} is no shell call")
        };
        prop_assert_eq!(line, String::from_utf16_lossy(&units).replace('u', "ud83d"));
    }

    #[test]
    fn an_unknown_field_changes_nothing(mut payload in any_sample(), value in any_json()) {
        let before = moment(&payload.to_string()).unwrap();
        payload["added_later"] = value;
        prop_assert_eq!(format!("{:?}", moment(&payload.to_string()).unwrap()), format!("{before:?}"));
    }

    #[test]
    fn a_tools_odd_fields_give_the_same_event_or_name_what_is_missing(
        mut payload in any_sample(),
        field in "tool_input|tool_response|error|session_crons",
        value in any_json(),
    ) {
        let kind = |moment: Option<Moment>| moment.as_ref().map(std::mem::discriminant);
        let before = kind(moment(&payload.to_string()).unwrap());
        payload[&field] = value;
        match moment(&payload.to_string()) {
            Ok(after) => prop_assert_eq!(kind(after), before),
            Err(error) => prop_assert!(field == "tool_input" && error.to_string().contains(" call has no ")),
        }
    }
}
