//! `ap preview`, asked over a socket and by a real browser.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use ap::internals::process::Group;

use crate::support::Project;

struct Served {
    _server: Group,
    url: String,
}

fn spawn(command: Command) -> (Group, std::process::Child) {
    Group::spawn(command, None).unwrap()
}

impl Served {
    fn start(project: &Project, page: &str) -> Self {
        let mut command = project.command(&["preview", page]);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let (server, child) = spawn(command);
        Self { _server: server, url: BufReader::new(child.stdout.unwrap()).lines().next().unwrap().unwrap() }
    }

    fn address(&self) -> &str {
        self.url.split('/').nth(2).unwrap()
    }

    fn ask(&self, request: &str, host: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(self.address()).unwrap();
        write!(stream, "{request} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn get(&self, path: &str) -> (u16, String) {
        self.ask(&format!("GET {path}"), self.address())
    }
}

#[test]
fn a_page_is_told_of_changes_to_what_it_loaded() {
    let project =
        Project::new(&[("my site/index.html", "\u{feff}<p>é</p>"), ("my site/a.css", "p {}"), ("other.js", "")]);
    let served = Served::start(&project, "my site");
    assert!(served.url.starts_with("http://127.0.0.1:") && served.url.ends_with("/my%20site/index.html"));
    let (status, page) = served.get("/my%20site/?a=1");
    let version = || served.get("/.ap/version").1;
    let mut last = version();
    assert!(status == 200 && page.starts_with("<p>é</p>") && page.contains(&last), "{page}");
    assert_eq!([served.get("/a.css").0, served.get("/my%20site").0, served.get("/late.js").0], [200, 302, 404]);

    project.write("other.js", "never loaded");
    assert_eq!(version(), last);
    for file in ["my site/index.html", "my site/a.css", "late.js"] {
        project.write(file, "changed");
        assert_ne!(std::mem::replace(&mut last, version()), last, "{file}");
    }
}

#[test]
fn a_large_picture_arrives_whole_and_a_taken_port_is_named() {
    let picture = "0123456789".repeat(100_000);
    let project = Project::new(&[("index.html", ""), ("a.png", &picture)]);
    let served = Served::start(&project, "index.html");
    assert!(served.get("/a.png") == (200, picture));
    assert_eq!(served.ask("HEAD /a.png", "localhost"), (200, String::new()));
    let port = served.address().split(':').nth(1).unwrap();
    project.ap(&["preview", "index.html", "--port", port]).expect(3).says(&format!("cannot listen on port {port}"));
}

#[test]
fn nothing_secret_or_outside_the_root_is_served() {
    let private = [".env", ".git/a.txt", ".ap/state/a.json", "secrets.json", "tls/server.key", "settings.py", "a.db"];
    let project = Project::new(&private.map(|path| (path, "private")));
    let token = ["ghp", "_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].concat();
    project.write("index.html", format!("<script>const token = '{token}';</script>"));
    fs::write(project.home().join("a.txt"), "private").unwrap();
    symlink(project.home(), project.path("out")).unwrap();
    symlink(".env", project.path("env.txt")).unwrap();
    let served = Served::start(&project, "index.html");

    let absolute = project.home().join("a.txt").display().to_string();
    let ways = [
        "out/a.txt",
        "env.txt",
        "../home/a.txt",
        "%2e%2e%2fhome/a.txt",
        "..\\home\\a.txt",
        "%2eenv",
        "tls/",
        &absolute,
    ];
    for path in private.iter().chain(&ways) {
        let (status, body) = served.get(&format!("/{path}"));
        assert!(status == 404 && !body.contains("private"), "{path}: {body}");
    }
    let (status, page) = served.get("/");
    assert!(status == 200 && page.contains("const token") && !page.contains(&token), "{page}");
    for (host, status) in [("localhost:1", 200), ("other.invalid", 403), ("localhost.invalid", 403), ("", 403)] {
        assert_eq!(served.ask("GET /", host).0, status, "{host}");
    }
    assert_eq!(served.ask("PUT /index.html", "localhost").0, 405);
    for page in [".env", "out/a.txt", "missing.html"] {
        project.ap(&["preview", page]).expect(1).says("cannot preview");
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_reloads_when_html_css_or_js_changes() {
    let page = |text| format!("<!doctype html><link rel=stylesheet href=a.css><p>{text}</p><script src=a.js></script>");
    let script = |text| {
        format!(
            "const p = document.querySelector('p'); console.log(`seen ${{p.innerText}} ${{getComputedStyle(p).width}} {text}`);"
        )
    };
    let project =
        Project::new(&[("index.html", &page("one")), ("a.css", "p { width: 1px }"), ("a.js", &script("old"))]);
    let served = Served::start(&project, "index.html");
    let mut chromium = project.program("timeout");
    chromium.args([
        "--foreground",
        "120",
        "chromium",
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--enable-logging=stderr"]);
    chromium.args(["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-port=0"]);
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", project.home().display())).arg(&served.url).stderr(Stdio::piped());
    let (_browser, child) = spawn(chromium);

    let mut log = BufReader::new(child.stderr.unwrap()).lines().map(Result::unwrap);
    let mut sees = |text: &str| assert!(log.any(|line| line.contains(text)), "the page never showed {text}");
    sees("seen one 1px old");
    project.write("index.html", page("two"));
    sees("seen two 1px old");
    project.write("a.css", "p { width: 2px }");
    sees("seen two 2px old");
    project.write("a.js", script("new"));
    sees("seen two 2px new");
}
