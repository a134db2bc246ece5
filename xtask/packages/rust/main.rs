use svix::types::ApplicationIn;
use svix::{Svix, SvixError, heading};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), SvixError> {
    let made = Svix::builder().build()?.application().create(ApplicationIn::new("made")).await?;
    println!("{}", heading(&made.name));
    Ok(())
}
