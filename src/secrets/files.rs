//! What a file's name says about secrets in it.

#[rustfmt::skip]
const NAMES: &[&str] = &[
    ".boto", ".dev.vars", ".dockercfg", ".envrc", ".flaskenv", ".git-credentials", ".htpasswd", ".my.cnf",
    ".mylogin.cnf", ".netrc", ".pgpass", ".pypirc", ".s3cfg", ".vault-token", "_netrc", "kubeconfig",
];
const PATHS: &[&str] = &["/.docker/config.json", "/.kube/config"];
const EXTENSIONS: &[&str] = &[
    "env", "jks", "kdbx", "key", "keystore", "keytab", "ovpn", "p12", "p8", "pem", "pfx", "ppk", "secret", "secrets",
    "tfstate", "tfvars",
];
/// Secret as data, though not as code: `secrets.yaml`, but not `secrets.py`.
const DATA_STEMS: &[&str] =
    &["credentials", "secret", "secrets", "service-account", "service_account", "serviceaccountkey"];
const DATA_EXTENSIONS: &[&str] = &["", "csv", "ini", "json", "properties", "toml", "txt", "xml", "yaml", "yml"];
const SAMPLES: &[&str] = &["dist", "example", "sample", "template"];
const SETTINGS_EXTENSIONS: &[&str] = &["acl", "cfg", "cnf", "conf", "env", "ini", "properties", "yaml", "yml"];
const SOURCE_EXTENSIONS: &[&str] = &[
    "astro", "bicep", "c", "cc", "cjs", "clj", "cpp", "cs", "cts", "cxx", "dart", "erl", "ex", "exs", "fs", "go",
    "gql", "gradle", "graphql", "graphqls", "groovy", "h", "hcl", "hpp", "hs", "ino", "java", "jl", "js", "jsx", "kt",
    "kts", "lua", "m", "mjs", "ml", "mm", "mts", "nix", "pas", "php", "pl", "pm", "prisma", "proto", "py", "pyi", "r",
    "rb", "rs", "scala", "sol", "svelte", "swift", "tf", "ts", "tsx", "vb", "vue", "zig",
];
const TRANSLATION_FOLDERS: &[&str] =
    &["i18n", "l10n", "lang", "langs", "languages", "locale", "locales", "translations"];
const TRANSLATION_EXTENSIONS: &[&str] = &["arb", "ftl", "po", "pot", "strings", "xlf", "xliff"];

/// Whether a file exists to hold secrets, so that none of it is shown to a model.
pub fn is_secret_file(path: &str) -> bool {
    let path = format!("/{path}").replace('\\', "/").to_ascii_lowercase();
    let mut name = path.rsplit('/').next().unwrap_or_default();
    while let Some(original) = ["~", ".bak", ".backup", ".old", ".orig"].iter().find_map(|it| name.strip_suffix(it)) {
        name = original;
    }
    // Terraform reads its variables from JSON as well.
    let name = name.strip_suffix(".json").filter(|stem| stem.ends_with(".tfvars")).unwrap_or(name);
    let (stem, extension) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""));
    if is_source(name) || extension == "pub" || name.split(['.', '-', '_']).any(|part| SAMPLES.contains(&part)) {
        return false;
    }
    let topic = stem.trim_start_matches('.').split('.').next().unwrap_or_default();
    NAMES.contains(&name)
        || EXTENSIONS.contains(&extension)
        || PATHS.iter().any(|known| path.ends_with(known))
        || name.strip_prefix(".env").is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']))
        || ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|key| name.starts_with(key))
        || (DATA_EXTENSIONS.contains(&extension) && (DATA_STEMS.contains(&topic) || topic.starts_with("client_secret")))
}

/// Whether the file is a program, in which a word without quotes is a name and not a value.
pub(super) fn is_source(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| SOURCE_EXTENSIONS.iter().any(|it| it.eq_ignore_ascii_case(extension)))
}

/// Whether the file has a setting on each line. So has a sample of one, such as `app.ini.dist`.
pub(super) fn is_settings(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let extension = name.rsplit('.').find(|part| !SAMPLES.contains(part)).unwrap_or_default();
    SETTINGS_EXTENSIONS.contains(&extension) || name.starts_with(".env") || name.ends_with("rc")
}

pub(super) fn is_script(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let extension = name.rsplit('.').next().unwrap_or_default();
    ["bash", "bat", "cmd", "ps1", "sh", "zsh", "Jenkinsfile", "Makefile"].contains(&extension)
        || name.starts_with("Dockerfile")
}

/// Whether the file holds a program's texts, in which `password` names a label.
pub(super) fn is_translation(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_in_folder = folders.split('/').any(|it| TRANSLATION_FOLDERS.contains(&it) || it.starts_with("values-"));
    // `lang/Parser.java` is code, and `lang/de/auth.php` is not.
    let may_hold_texts = !is_source(name) || [".js", ".php", ".ts"].iter().any(|ending| name.ends_with(ending));
    (is_in_folder && may_hold_texts)
        || name.rsplit_once('.').is_some_and(|(_, extension)| TRANSLATION_EXTENSIONS.contains(&extension))
        || (name.starts_with("messages") && name.ends_with(".properties"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secret_files_are_told_from_code_and_samples() {
        let secret = ".env app/.ENV.local prod.env .env.bak tls/server.key id_ed25519 .aws/credentials \
                      credentials.json config/secrets.prod.yml .kube/config terraform.tfstate.backup \
                      prod.auto.tfvars.json";
        let plain = ".env.example env.py .env.d.ts secrets.py id_rsa.pub credentials.sample.json secrets.md .environment \
                     config keys.json secrets.tf";
        secret.split(' ').for_each(|path| assert!(is_secret_file(path), "{path}"));
        plain.split(' ').for_each(|path| assert!(!is_secret_file(path), "{path}"));
    }
}
