//! Which redirects are followed, and with what.

const MAX_REDIRECTS: u32 = 5;

/// A redirect that a server has answered with.
#[derive(Clone, Copy, Debug)]
pub struct Redirect {
    /// The reply's HTTP status.
    pub status: u16,
    /// How many this attempt has followed already.
    pub followed: u32,
    /// The request that got it is a write.
    pub writes: bool,
    /// It is a declared result of that write, whose content the caller expects.
    pub leads_to_result: bool,
    /// The method is GET or HEAD.
    pub bodiless: bool,
    /// The request's body can be sent again.
    pub replayable: bool,
    /// The target is on the origin that the attempt started at, and no earlier hop left it.
    pub on_origin: bool,
    /// From HTTPS to HTTP.
    pub downgrades: bool,
    /// The call may not leave its origin, as when the session is pinned to a region.
    pub pinned: bool,
}

/// How to follow a redirect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    /// It leaves the origin, so send no credential, key or envelope.
    pub cross_origin: bool,
    /// Change to GET and drop the body.
    pub as_get: bool,
}

impl Redirect {
    /// `None` if it must not be followed.
    pub fn follow(&self) -> Option<Hop> {
        let repeats_request = match self.status {
            307 | 308 => true,
            _ if self.leads_to_result => false,
            301..=303 if !self.writes => self.bodiless,
            _ => return None,
        };
        let refused = self.followed >= MAX_REDIRECTS
            || self.downgrades
            || (!self.on_origin && (self.writes || self.pinned))
            || (repeats_request && !self.replayable);
        (!refused).then_some(Hop { cross_origin: !self.on_origin, as_get: !repeats_request })
    }
}
