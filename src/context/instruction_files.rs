//! The names of the files that hold instructions for a model.

/// From the folder that they are for.
pub const INSTRUCTION_FILES: [&str; 4] = ["AGENTS.md", ".claude/CLAUDE.md", "CLAUDE.md", "CLAUDE.local.md"];
/// The folder that a file of instructions is for. The root's name is empty.
pub fn instructed_folder(path: &str) -> Option<&str> {
    let folder = |name: &&str| {
        let folder = path.strip_suffix(name)?;
        if folder.is_empty() { Some(folder) } else { folder.strip_suffix('/') }
    };
    path.ends_with(".md").then(|| INSTRUCTION_FILES.iter().find_map(folder)).flatten()
}
