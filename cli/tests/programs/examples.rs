//! Runs an SDK's example calls and then a wrong one, printing how each attempt ended.

use sdk::{Client, Error, Event, types};

macro_rules! attempt {
    ($($example:tt)*) => {
        let result: Result<(), Error> = async { $($example)* Ok(()) }.await;
        if let Err(error) = result {
            eprintln!("{error}");
        }
    };
}

/// Silences the examples, whose replies are not what is judged.
macro_rules! println {
    ($($format:tt)*) => { drop(format!($($format)*)) };
}

fn main() -> Result<(), Error> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(run())
}

#[allow(deprecated)]
async fn run() -> Result<(), Error> {
    let [_, url, strict_path] = std::env::args().collect::<Vec<_>>().try_into().unwrap();
    let print = |event: &Event| {
        if matches!(event, Event::AttemptEnded { .. }) {
            std::println!("{}", serde_json::to_string(event).unwrap());
        }
    };
    let credential = sdk::Credential::basic("user", "password");
    let client = Client::builder().base_url(url).credential(credential).on_event(print).build()?;

    // The calls go here.

    drop(client.request("POST", &strict_path).json(&serde_json::json!({})).await);
    Ok(())
}
