import Foundation
internal import SurefootGlue

/// Proof of who is calling. It shows no secret when printed, and clients that share one share its token.
public struct ClientCredential: Sendable {
    /// The optional parts of a request for a token.
    public struct OAuthOptions: Sendable, CustomReflectable {
        /// The default is the one in the API's document.
        public var tokenURL: String?
        public var scope: String?
        public var audience: String?
        public var resource: String?
        /// Further fields of the request.
        public var parameters: [String: String]?
        public var secretInBody: Bool?
        public var dpop: DPoPKey?

        public init(
            tokenURL: String? = nil, scope: String? = nil, audience: String? = nil,
            resource: String? = nil, parameters: [String: String]? = nil, secretInBody: Bool? = nil,
            dpop: DPoPKey? = nil
        ) {
            (self.tokenURL, self.scope, self.audience) = (tokenURL, scope, audience)
            (self.resource, self.parameters) = (resource, parameters)
            (self.secretInBody, self.dpop) = (secretInBody, dpop)
        }

        /// Empty, because a parameter may be a password or an assertion.
        public var customMirror: Mirror { Mirror(self, children: [:], displayStyle: .struct) }
    }

    /// What a callback returns.
    public struct Token: Sendable, CustomReflectable {
        fileprivate let core: CoreToken

        /// - Parameters:
        ///   - value: The token.
        ///   - expiresIn: Without it, the token is kept until a JWT's `exp` or until it is refused.
        ///   - discovery: The JSON that came with the token, for an API that names the region there.
        public init(_ value: String, expiresIn: Duration? = nil, discovery: JSON? = nil) {
            core = CoreToken(
                token: value, lifetimeSeconds: expiresIn.map { $0 / .seconds(1) },
                discovery: discovery?.description)
        }

        public var customMirror: Mirror { Mirror(self, children: [:], displayStyle: .struct) }
    }

    /// An error in making the credential is thrown later, when a client is given it.
    private let core: Result<CoreCredential, any Error>

    /// A fixed token or key.
    public static func token(_ token: String) -> Self { Self(core: .success(.token(token: token))) }

    /// HTTP basic authentication.
    public static func basic(user: String, password: String) -> Self {
        Self(core: .success(.basic(user: user, password: password)))
    }

    /// The client-credentials grant. Tokens are fetched when needed, and renewed before they expire.
    public static func oauth(
        clientID: String, clientSecret: String, options: OAuthOptions = OAuthOptions()
    ) -> Self {
        grant(clientID, clientSecret, subject: nil, actor: nil, options)
    }

    /// Acts for the subject of another token (RFC 8693).
    public static func tokenExchange(
        subject: Self, actor: Self? = nil, clientID: String? = nil, clientSecret: String? = nil,
        options: OAuthOptions = OAuthOptions()
    ) -> Self {
        grant(clientID, clientSecret, subject: subject, actor: actor, options)
    }

    /// Asks `supply` when there is no token, shortly before one expires, and once after the server
    /// rejects one. Concurrent calls share its answer. If it throws, they fail with `credentials`.
    public static func callback(
        dpop: DPoPKey? = nil, _ supply: @escaping @Sendable (_ rejected: Bool) async throws -> Token
    ) -> Self {
        Self(core: .success(.callback(supplier: TokenSupplier(supply), dpop: dpop?.core)))
    }

    func grant(for scheme: String?) throws -> CoreGrant {
        CoreGrant(scheme: scheme, credential: try core.get())
    }

    private static func grant(
        _ id: String?, _ secret: String?, subject: Self?, actor: Self?, _ options: OAuthOptions
    ) -> Self {
        let record = JSON.record([
            "client_id": id, "client_secret": secret, "token_url": options.tokenURL,
            "scope": options.scope, "audience": options.audience, "resource": options.resource,
            "parameters": options.parameters, "secret_in_body": options.secretInBody,
        ])
        return Self(
            core: Result {
                try .oauth(
                    settings: record.text, subject: subject?.core.get(), actor: actor?.core.get(),
                    dpop: options.dpop?.core)
            })
    }
}

/// A P-256 key that tokens are bound to (RFC 9449).
public struct DPoPKey: Sendable {
    let core: CoreDpop

    /// A key in PKCS #8 DER, or else a new one.
    public init(pkcs8: Data? = nil) throws { core = try callCore { try CoreDpop(pkcs8: pkcs8) } }

    /// A key that stays in a key store, such as the Secure Enclave.
    ///
    /// - Parameters:
    ///   - publicKey: The 65 bytes of CryptoKit's `x963Representation`.
    ///   - sign: Gives the 64 bytes of a signature's `rawRepresentation`.
    public init(publicKey: Data, sign: @escaping @Sendable (Data) async throws -> Data) {
        core = .signedBy(signer: Signer(publicKey, sign))
    }
}

private final class TokenSupplier: CoreTokenSupplier {
    private let supply: @Sendable (Bool) async throws -> ClientCredential.Token

    init(_ supply: @escaping @Sendable (Bool) async throws -> ClientCredential.Token) {
        self.supply = supply
    }

    func token(rejected: Bool) async throws -> CoreToken {
        try await callApp { try await supply(rejected).core }
    }
}

private final class Signer: CoreSigner {
    private let point: Data
    private let signature: @Sendable (Data) async throws -> Data

    init(_ point: Data, _ signature: @escaping @Sendable (Data) async throws -> Data) {
        (self.point, self.signature) = (point, signature)
    }

    func publicKey() -> Data { point }

    func sign(message: Data) async throws -> Data {
        try await callApp { try await signature(message) }
    }
}
