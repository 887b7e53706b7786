use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Made here, so that no scanner takes this file for a leak.
fn random(length: usize) -> String {
    "q7Zk2Lm9Xw4Rt8Bn3Vc6Hj5".chars().cycle().take(length).collect()
}

#[track_caller]
fn assert_masked(path: &str, template: &str, secret: &str) {
    let text = template.replace('§', secret);
    assert_eq!(mask_file(path, &text), template.replace('§', &key::mask_of(secret)));
    assert_eq!(Secrets::of([(path, &*text)]).unmask(&key::mask_of(secret)), secret);
}

#[test]
fn issued_tokens_are_masked_wherever_they_stand() {
    let prefixes = ["ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "sk_live_", "xoxb-12-", "AIza", "npm_", "hf_"];
    for prefix in prefixes {
        assert_masked("a.py", "connect('§')  # ok\n", &format!("{prefix}{}", random(36)));
    }
    assert_masked("a.md", "Use §.", &format!("AKIA{}", random(16).to_uppercase()));
    assert_masked("a.md", "Use §.", &format!("eyJ{0}.eyJ{0}.{0}", random(20)));
    assert_masked("a.js", "post('https://hooks.slack.com/services/§')", &format!("T01/B02/{}", random(24)));
    assert_masked("a.sh", "curl -H 'X: Bearer §' host", &random(20));
}

#[test]
fn passwords_in_urls_are_masked() {
    for password in ["hunter", "p@ss/w0rd#1", "123456", "пароль"] {
        assert_masked("a.rs", "open(\"postgres://admin:§@db:5432/app?user=a@b\")", password);
        assert_masked("a.yml", "cache: redis://:§@cache\n", password);
    }
}

#[test]
fn assigned_values_are_masked() {
    for (path, template) in [
        ("a.py", "DB_PASSWORD = \"§\"\n"),
        ("a.py", "password: str = '§'\n"),
        ("a.py", "os.environ[\"API_KEY\"] = \"§\"\n"),
        ("a.rs", "const CLIENT_SECRET: &'static str = \"§\";\n"),
        ("a.py", "DB_PASSWORD_PROD = (\n    \"\"\"§\"\"\"\n)\n"),
        ("a.py", "key = os.environ.get('JWT_SECRET') or '§'\n"),
        ("a.js", "auth: { user: 'me', pass: '§' }"),
        ("a.yml", "- name: DB_PASSWORD\n  value: §\n"),
        ("a.sh", "curl -s -u admin:§ host"),
        ("a.go", "dbPassword := `§`\n"),
        ("a.php", "define('DB_PASSWORD', '§');\n"),
        ("a.c", "#define WIFI_PASS \"§\"\n"),
        ("a.json", "{\"password\":\"§\",\"user\":\"me\"}"),
        ("a.yml", "db:\r\n  password: § # old\r\n"),
        ("a.xml", "<password>§</password>"),
        ("a.config", "<add key=\"DbPassword\" value=\"§\" />"),
        ("Dockerfile", "ENV DB_PASSWORD §\n"),
        (".npmrc", "//host/:_authToken=§\n"),
        ("run.sh", "export PGPASSWORD=§ && psql\n"),
        ("a.yml", "secret: |\r\n  §\r\nnext: 1\r\n"),
        ("a.yml", "url: db://${DB_PASSWORD:-§}/app\n"),
        ("a.sh", "mysql -u root -p§ app"),
        ("a.sh", "sshpass -p '§' ssh -p 2222 host"),
        ("a.sh", "docker login -u me --password §\n"),
        ("a.sql", "CREATE USER me IDENTIFIED BY '§';"),
        ("a.py", "smtp.login('me@host', '§')"),
        ("a.py", "get(url, auth=(\"me\", \"§\"))"),
    ] {
        for secret in ["swordfish", "Tr0ub4dor&3", "pässwört", &random(40)] {
            assert_masked(path, template, secret);
        }
    }
    assert_masked("a.java", "open(\"jdbc:mysql://db/app?user=me&password=§&ssl=true\")", "swordfish");
    for template in ["TOKEN = '§'", "KEY = '§'", "DSN = 'https://§@host/2'", "Bot('123456789:AA§')"] {
        let masked = mask_file("a.py", &template.replace('§', &"0123456789abcdef".repeat(2))).into_owned();
        assert!(!masked.contains("abcdef"), "{masked}");
    }
    assert_masked("a.cs", "Open(\"Server=db;Password=§;\")", "hunter2");
    assert_masked("a.py", "SECRET_KEY = '§'", &format!("insecure-$(%({}", random(40)));
    assert_masked("a.yml", "github_token: §\n", &format!("v1.{}", random(24)));
    assert_masked("a.py", "passphrase = '§'", "correct horse battery staple");
    assert_masked("a.py", "token = '§'\nlogin('§')\n", &random(24));
    assert_eq!(mask("3:DB_PASSWORD=swordfish\n"), format!("3:DB_PASSWORD={}\n", key::mask_of("swordfish")));
}

#[test]
fn no_part_of_a_value_is_left() {
    assert_masked("a.yml", "password: §\n", "abcd;ef<g9\\X");
    assert_masked("a.sh", "PASSWORD=§; run\n", "swordfish");
    assert_masked("a.py", "# old password: §\n", "Hunter2Hunter2");
}

#[test]
fn a_setting_of_several_words_is_masked_whole() {
    for (path, template) in [
        (".env.example", "PASSWORD=§\n"),
        ("env.sample", "export API_KEY=§ # old\r\n#DB_PASS=§"),
        ("app.ini.dist", "[db]\npassword = § ; old\n"),
        ("a.properties", "spring.datasource.password=§\n"),
        ("a.yml", "db:\n  password: §  \n  user: me\n"),
        ("a.yml", "secret: \"§\"\n"),
        ("a.YAML", "environment:\n  - DB_PASSWORD=§\n"),
        ("a.yml", "- name: DB_PASSWORD\n  value: §\n"),
        ("a/a.yml b/a.yml", "-  password: §\n+  password: §\n"),
    ] {
        for secret in ["two words", "Correct Horse 9", "my secret phrase", "it's a (long) one!", "a b"] {
            assert_masked(path, template, secret);
        }
    }
    assert_masked("ci.yml", "run: |\n  PGPASSWORD=§ psql -h db\n", "swordfish");
    let harmless = "password: Enter your password\nsecret: It signs the cookies.\npassword: ${A} ${B}\n\
                    # password: as in the manual\ntoken: two words\npassword: # none yet\nhelp: the password: any text\n";
    assert_eq!(mask_file("a.yml", harmless), harmless);
    assert_eq!(mask_file("a.md", "password: the one you chose\n"), "password: the one you chose\n");
}

#[test]
fn random_values_are_masked_by_their_place() {
    for template in ["API_KEYS = ['§']", "key = '§'", "SALT = '§'", "get('https://host/a?sv=1&sig=§&b=2')"] {
        assert_masked("a.py", template, &random(40));
    }
    let pair = format!("client('AKIA{}', '{}')", random(16).to_uppercase(), random(40));
    assert_eq!(masks_in(mask_file("a.py", &pair).as_bytes()).count(), 2);
    let harmless = "mkdir -p build; mysql -u root -p app; docker run -p 80:80 web; ssh -p2222 host\n";
    assert_eq!(mask_file("a.sh", harmless), harmless);
}

#[test]
fn a_private_key_is_masked_line_by_line() {
    let lines = [random(64), random(65)[1..].into(), "Zm9v+A==".into()];
    let key = |between: &str, lines: &[String]| {
        format!("-----BEGIN RSA {0}{between}{1}{between}-----END RSA {0}", find::KEY_HEADERS[0], lines.join(between))
    };
    for between in ["\n", "\r\n    ", "\\n", "\\n\" +\n  \""] {
        let masks = lines.clone().map(|line| key::mask_of(&line));
        assert_eq!(mask_file("a.js", &key(between, &lines)), key(between, &masks));
    }
    assert_eq!(mask(&format!("+{}\n", lines[0])), format!("+{}\n", key::mask_of(&lines[0])));
}

#[test]
fn ordinary_code_is_left_alone() {
    let code = r#"
        password = request.POST["password"]; check(password=password1, secret=self.secret)
        password: String, token = next_token(); PASSWORD_FIELD = "new_password2"; api_key = "STRIPE_API_KEY"
        url = "http://localhost:8000/@me", "ftp://user:${PASSWORD}@host", "http://user:password@host"
        {"password": "Enter your password", "key": "0a1b2c3d4e5f6a7b8c9d", "author": "a1b2c3d4e5f6a7b8c9"}
        if password == "": task-list-item-with-a-long-name; npm_package_config_some_long_setting_name
        RegEnumKey = win32api.RegEnumKey; private_key: PKCS7PrivateKeyTypes, USER_PASSWD = "%s:%s" % pair
        PASSWORD_HASHERS = ["auth.hashers.PBKDF2PasswordHasher"]; password = ["first", "second"]
        query = "password="+word+"&"; docker run -u www:www
        if line == "-----BEGIN PRIVATE KEY-----" { parseThePrivateKeyBlock (line) }
    "#;
    assert_eq!(mask_file("a.py", code), code);
    let settings = "password: ${DB_PASSWORD}\nsecret: true\ntoken: ${{ secrets.TOKEN }}\npassword:\n  from: vault\n";
    assert_eq!(mask_file("a.yml", settings), settings);
}

#[test]
fn every_search_stays_within_what_simd_takes() {
    assert!(find::grouped_signs().iter().all(|signs| signs.len() <= 64));
}

#[test]
fn hashes_of_passwords_and_putty_keys_are_masked() {
    assert_masked("a.sql", "(1, 'alice', '$2b$§')", &format!("12${}", random(53)));
    assert_masked("a.txt", "Private-Lines: 1\n§\nPrivate-MAC: 00\n", &random(64));
}

#[test]
fn a_key_with_blanks_is_masked_whole() {
    let key = "x7 Q|m+;Lp${Z=r8~Vb!k3/Ty#W@c]9Nf^e<H&u>5Ds?Ja(6G*o_4Ri)B-w:1E.n";
    assert_masked("a.php", "define('NONCE_SALT', '§');", key);
}

/// Each file's heading and text.
fn files(set: &str) -> impl Iterator<Item = (&str, String)> {
    let files = set.split("\n== ").skip(1).map(|file| file.split_once('\n').unwrap());
    files.map(|(heading, text)| (heading, format!("{text}\n")))
}

#[test]
fn a_secret_is_masked_in_every_place_and_nothing_else_is() {
    let generated = "q7Zk2Lm9Xw4Rt8Bn".repeat(2);
    let values = [&generated, "Tr0ub4dor!3", "k3j4h5g6f7d8", "Summer2024", "swordfish"];
    for (heading, template) in files(include_str!("../../fixtures/secrets/planted.txt")) {
        let (path, values) = match heading.split_once(' ') {
            Some((path, "generated")) => (path, &values[..1]),
            Some((path, _word)) => (path, &values[..]),
            None => (heading, &values[..4]),
        };
        for template in [template.clone(), template.replace('\n', "\r\n")] {
            for value in values {
                let (text, mask) = (template.replace('§', value), key::mask_of(value));
                let masked = mask_file(path, &text);
                assert_eq!(masked, template.replace('§', &mask), "{path}, with {value}");
                assert_eq!(Secrets::of([(path, &*text)]).unmask(&masked), text);
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn masks_turn_back_into_the_text_and_keep_its_lines(
        text in "(password|API_KEY|://|sk-|eyJ|Bearer |curl -u |mysql -p|login\\(|jwt.sign\\(|kind: Secret\n|data:\n|name: |value=|</key>|secrets:\n| -P|SecureString |@tcp\\(|[{}|/;`]|: \\||:AA|\\?|\\(|PRIVATE KEY-----|-----END|[=:@\"'\\\\ \n\r.,<>é語]|[a-zA-Z0-9]{1,24}){0,24}"
    ) {
        for path in ["a.py", "a.yml", "a.md"] {
            let masked = mask_file(path, &text).into_owned();
            prop_assert_eq!(masked.matches(['\r', '\n']).count(), text.matches(['\r', '\n']).count());
            let restored = Secrets::of([(path, &*text)]).unmask(&masked);
            prop_assert_eq!(&restored, &text);
        }
    }
}
