use std::{fs, os::unix::fs::PermissionsExt};

use click::{model::PublicKey, settings::Home};

fn public(key: &ed25519_dalek::SigningKey) -> PublicKey {
    PublicKey(key.verifying_key().to_bytes())
}

#[test]
fn racing_first_uses_agree_on_one_private_key() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path().join("new"));
    assert!(home.trusted().is_empty());
    let keys = std::thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(|| public(&home.signing_key().unwrap())))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(keys, [keys[0]; 8]);
    assert_eq!(home.trusted(), [keys[0]]);
    assert_eq!(fs::metadata(home.key_file()).unwrap().permissions().mode() & 0o777, 0o600);

    fs::write(home.key_file(), "cut sh").unwrap();
    assert!(home.signing_key().unwrap_err().to_string().contains("is not a signing key"));
    assert_eq!(fs::read_to_string(home.key_file()).unwrap(), "cut sh");
}

#[test]
fn the_trust_list_keeps_comments_and_a_bad_line_grants_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    let [ci, laptop] = [1, 2].map(|seed| public(&ed25519_dalek::SigningKey::from_bytes(&[seed; 32])));
    fs::write(home.trust_file(), format!("\u{feff}# the team\r\n{ci} old name")).unwrap();
    home.trust(laptop, "").unwrap();
    home.trust(ci, "main branch").unwrap();
    assert!(home.trust(ci, &format!("two\n{laptop}")).is_err());
    assert_eq!(home.trusted(), [laptop, ci]);
    assert_eq!([home.distrust(laptop).unwrap(), home.distrust(laptop).unwrap()], [true, false]);
    assert_eq!(fs::read_to_string(home.trust_file()).unwrap(), format!("# the team\r\n{ci} main branch\r\n"));

    fs::write(home.trust_file(), format!("{ci}\n# {laptop}\n{laptop}0\n")).unwrap();
    assert_eq!(home.trusted(), [ci]);
    assert!(home.trust_list().unwrap_err().to_string().contains("trusted-keys:3"));
}
