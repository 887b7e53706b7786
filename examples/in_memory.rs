//! The engine alone: `cargo run --no-default-features --example in_memory`

fn main() -> Result<(), ap::Error> {
    let files = [("greet.py", "def greet():\n    print('hello')\n")];
    let answer = "greet.py\n<<<<<<< SEARCH\n    print('hello')\n=======\n    print('goodbye')\n>>>>>>> REPLACE\n";

    for update in ap::apply(answer, files, &ap::ApplyOptions::default())?.updates {
        match update {
            ap::FileUpdate::Write { path, content, .. } => print!("{path}:\n{}", String::from_utf8_lossy(&content)),
            other => println!("{other:?}"),
        }
    }
    Ok(())
}
