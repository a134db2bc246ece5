use surefoot::{Body, Client, contract::Contract};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, url, token] = &std::env::args().collect::<Vec<_>>()[..] else { panic!("URL TOKEN") };
    let client = Client::builder(Contract::standard()).base_url(url).token(token).build()?;
    let payment = Body::json(r#"{"amount": 2500, "currency": "usd"}"#);
    println!("{}", client.request("POST", "/payments").body(payment).send().await?.status());
    Ok(())
}
