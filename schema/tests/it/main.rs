mod checking;
mod corpus;
mod making;
mod requests;
mod support;
