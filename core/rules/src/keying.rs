//! Whether a call carries a key, when its descriptor gives it none.

/// What the caller and the contract say of keys.
#[derive(Clone, Copy, Debug)]
pub struct KeyRequest {
    /// The caller gave a key, or asked for the class `keyed`.
    pub wanted: bool,
    /// The call is a write that no document describes, so the contract's defaults apply.
    pub by_contract: bool,
    /// Where the contract puts keys.
    pub declared: DeclaredKey,
}

/// Where the contract puts keys by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclaredKey {
    /// The contract has no keys.
    Nowhere,
    /// In a header, which any request can carry.
    Header,
    /// It applies only where the body has that field, which without a document only the caller
    /// knows.
    Body {
        /// The caller has put a key in that field.
        is_filled: bool,
    },
}

/// Whether a call carries a key, and whether that protects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keying {
    /// No key is sent.
    Unkeyed,
    /// The key goes where the contract says, and the server honours it.
    Honoured,
    /// The key goes in the contract's header, but nothing says that this operation honours it.
    DeclaredHeader,
    /// The key goes in the usual header, and nothing says that the server honours it.
    UsualHeader,
}

impl KeyRequest {
    /// Whether the call carries a key, and where.
    pub fn keying(&self) -> Keying {
        match self.declared {
            DeclaredKey::Header if self.by_contract => Keying::Honoured,
            DeclaredKey::Body { is_filled } if self.by_contract && (self.wanted || is_filled) => {
                Keying::Honoured
            }
            _ if !self.wanted => Keying::Unkeyed,
            DeclaredKey::Header => Keying::DeclaredHeader,
            DeclaredKey::Body { .. } | DeclaredKey::Nowhere => Keying::UsualHeader,
        }
    }
}
