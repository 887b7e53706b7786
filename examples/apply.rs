//! Applies an answer to the current folder: `cargo run --example apply -- answer.md`

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let answer = std::fs::read_to_string(std::env::args().nth(1).ok_or("name the answer's file")?)?;
    match ap::apply_on_disk(&answer, ".", &ap::ApplyOptions::default()) {
        Ok(receipt) => println!("Changed {:?}", receipt.paths),
        Err(ap::Error::Refused { for_model, .. }) => {
            eprint!("Tell the model:\n{for_model}");
            std::process::exit(1);
        }
        Err(error) => return Err(error.into()),
    }
    Ok(())
}
