//! One call, and the ways to make it.

use std::sync::Arc;

use surefoot::contract::{self, Location};
use surefoot::{Body, Cursor, Error, Options, Request, SavedOperation};

use crate::options::{Given, Record};
use crate::record::{self, Values, invalid};
use crate::{Batch, Operation, Pending, Reply, Sequence};

/// An operation's descriptor. Parse it on first use, and keep it.
#[derive(Clone)]
pub struct Descriptor(pub(crate) Arc<contract::Operation>);

impl Descriptor {
    /// Fails on another format version, saying which side to upgrade.
    pub fn parse(json: &str) -> Result<Self, Error> {
        let operation = contract::Operation::from_json(json).map_err(|e| invalid(e.to_string()))?;
        Ok(Self(Arc::new(operation)))
    }
}

/// Refuses an SDK of another descriptor format, saying which side to upgrade.
pub fn check_format(format: u32) -> Result<(), Error> {
    contract::check_format(format).map_err(|mismatch| invalid(mismatch.to_string()))
}

/// A call that has not been made yet. Dropping any of its futures cancels it.
#[derive(Clone)]
pub struct Call {
    request: Request,
    cursor: Option<Cursor>,
}

impl Call {
    /// Invalid arguments or options fail a query at once, but a write only when it is sent. The
    /// caller's key may be in them, or in the body that is added next, and with a key the core must
    /// decide the outcome.
    pub(crate) fn new(mut request: Request, arguments: &str, options: &str) -> Result<Self, Error> {
        let mut mistake = None;
        let Values(arguments) = record::read(arguments, "arguments").unwrap_or_else(|error| {
            mistake = Some(error);
            Values::default()
        });
        for (name, value) in arguments {
            request = request.param_json(name, None, value);
        }

        let mut cursor = None;
        if !options.is_empty() {
            let mut options = record::read(options, "options").unwrap_or_else(|error| {
                mistake.get_or_insert(error);
                Record::salvage(options)
            });
            for (name, value) in options.query.take().unwrap_or_default().0 {
                request = request.param_json(name, Some(Location::Query), value);
            }
            for (name, value) in options.headers.take().unwrap_or_default() {
                request = request.header(name, &value);
            }
            match options.cursor.as_deref().map(Cursor::import).transpose() {
                Ok(imported) => cursor = imported,
                Err(error) => mistake = mistake.or(Some(error)),
            }
            request = request
                .given(options.idempotency_key.take(), Request::idempotency_key)
                .given(options.retry_class, Request::retry_class)
                .options(options.shared());
        }
        match mistake {
            Some(error) if !request.operation().kind.writes() => {
                Err(request.refusal(&error.message))
            }
            Some(error) => Ok(Self { request: request.refuse(error.message.as_str()), cursor }),
            None => Ok(Self { request, cursor }),
        }
    }

    /// Sets the body. Without one, the request has none.
    #[must_use]
    pub fn body(mut self, body: Body) -> Self {
        self.request = self.request.body(body);
        self
    }

    /// Makes the call fail as invalid input, with the outcome that its key allows.
    #[must_use]
    pub fn refuse(mut self, message: String) -> Self {
        self.request = self.request.refuse(message);
        self
    }

    /// Adds what only a host's objects can give: a cancel handle, a progress callback, a tracer.
    #[must_use]
    pub fn host_options(mut self, options: Options) -> Self {
        self.request = self.request.options(options);
        self
    }

    /// Loads the part that has the code for a way of making the call.
    #[cfg(target_family = "wasm")]
    pub fn load(mut self, part: String) -> Pending<Self> {
        Box::pin(async move { self.request.load(&part).await.map(|()| self) })
    }

    /// Reads the whole reply.
    pub fn send(self) -> Pending<Reply> {
        let client = self.request.client();
        Box::pin(async move { Ok(Reply::new(&client, self.request.send().await?)) })
    }

    /// The pages of a listing or a change feed. Nothing is sent until the first is asked for.
    pub fn pages(self) -> Sequence {
        let client = self.request.client();
        Sequence::of_pages(
            client,
            self.request.pages().given(self.cursor, surefoot::Pages::starting_at),
        )
    }

    /// The events of a subscription or a streamed reply, once its headers have arrived.
    pub fn stream(self) -> Pending<Sequence> {
        let client = self.request.client();
        Box::pin(async move {
            let events = match &self.cursor {
                Some(cursor) => self.request.stream_from(cursor).await?,
                None => self.request.stream().await?,
            };
            Ok(Sequence::of_events(&client, events))
        })
    }

    /// The pieces of a file, once its headers have arrived.
    pub fn download(self) -> Pending<Sequence> {
        let client = self.request.client();
        Box::pin(async move { Ok(Sequence::of_download(&client, self.request.download().await?)) })
    }

    /// Sends a batch. It fails only if no item's result was ever read.
    pub fn batch(self) -> Pending<Batch> {
        let client = self.request.client();
        Box::pin(async move { Ok(Batch::new(&client, self.request.batch().await?)) })
    }

    /// Starts a long-running operation.
    pub fn start(self) -> Pending<Operation> {
        self.start_with(Options::new())
    }

    /// The same, with options that the handle does not inherit.
    pub fn start_with(self, options: Options) -> Pending<Operation> {
        let client = self.request.client();
        Box::pin(
            async move { Ok(Operation::new(&client, self.request.start_with(options).await?)) },
        )
    }

    /// Follows an operation that [`Operation::export`] saved. The call is the one that starts
    /// such operations, and needs no arguments.
    pub fn attach(self, saved: String) -> Pending<Operation> {
        let client = self.request.client();
        Box::pin(async move {
            let handle = self.request.attach(&SavedOperation::import(&saved)?).await?;
            Ok(Operation::new(&client, handle))
        })
    }

    /// Follows an operation by its id. The call needs only the starting call's path arguments.
    pub fn attach_id(self, id: String) -> Pending<Operation> {
        let client = self.request.client();
        Box::pin(async move { Ok(Operation::new(&client, self.request.attach_id(&id).await?)) })
    }

    /// Follows the operation that a resumed write started.
    pub fn attach_reply(self, reply: &Reply) -> Result<Operation, Error> {
        let client = self.request.client();
        Ok(Operation::new(&client, self.request.attach_reply(reply.response())?))
    }
}
