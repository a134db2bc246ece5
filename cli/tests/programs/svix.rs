use svix::types::ApplicationIn;
use svix::{Environment, Svix, SvixError, shout};

#[tokio::main]
async fn main() -> Result<(), SvixError> {
    let _unused = Svix::builder().base_url(Environment::Us);
    let svix = Svix::builder().build()?;
    let made = svix.application().create(ApplicationIn::new("first").cost_centre(7)).await?;
    let cost_centre: Option<i32> = made.cost_centre;
    println!("{} {cost_centre:?} {:?}", shout(&made.name), svix.application().names().await?);
    Ok(())
}
