package surefoot

import surefoot.ffi.CoreCredential
import surefoot.ffi.CoreDpop
import surefoot.ffi.CoreSigner
import surefoot.ffi.CoreToken
import surefoot.ffi.CoreTokenSupplier
import java.math.BigInteger
import java.nio.ByteBuffer
import java.security.KeyPair
import java.security.Signature
import java.security.interfaces.ECPublicKey
import kotlin.time.Duration

/** Proof of who is calling. Clients that are given the same one share its token. */
class Credential private constructor(internal val core: CoreCredential) {
    companion object {
        /** A fixed token or API key. */
        fun token(token: String): Credential = Credential(native { CoreCredential.token(token) })

        fun basic(user: String, password: String): Credential =
            Credential(native { CoreCredential.basic(user, password) })

        /** The client-credentials grant. Tokens are fetched when needed and renewed before they expire. */
        fun oauth(clientId: String, clientSecret: String, options: OAuthOptions = OAuthOptions()): Credential =
            grant(clientId, clientSecret, null, null, options)

        /** Acts for the subject of another token (RFC 8693). */
        fun exchange(
            subject: Credential,
            actor: Credential? = null,
            clientId: String? = null,
            clientSecret: String? = null,
            options: OAuthOptions = OAuthOptions(),
        ): Credential = grant(clientId, clientSecret, subject, actor, options)

        /**
         * Asks [supply] when there is no token, shortly before one expires, and once after a 401, when it is
         * told that the last was rejected. Concurrent calls share one answer. It runs on `Dispatchers.Default`.
         */
        fun callback(dpop: Dpop? = null, supply: suspend (rejected: Boolean) -> Token): Credential {
            val supplier = object : CoreTokenSupplier {
                override suspend fun token(rejected: Boolean) = runCallback("the credential's callback") {
                    supply(rejected).run { CoreToken(sendable(value), expiresIn?.run { millis / 1000 }) }
                }
            }
            return Credential(native { CoreCredential.callback(supplier, dpop?.core) })
        }

        private fun grant(
            id: String?,
            secret: String?,
            subject: Credential?,
            actor: Credential?,
            options: OAuthOptions,
        ): Credential {
            val settings = recordOf(
                "client_id" to id,
                "client_secret" to secret,
                "token_url" to options.tokenUrl,
                "scope" to options.scope,
                "audience" to options.audience,
                "resource" to options.resource,
                "parameters" to options.parameters,
                "secret_in_body" to options.secretInBody,
            ).toString()
            return Credential(native { CoreCredential.oauth(settings, subject?.core, actor?.core, options.dpop?.core) })
        }

        /** The glue would throw for malformed text after the callback has returned, where nothing catches it. */
        private fun sendable(text: String) = text.also { it.encodeToByteArray(throwOnInvalidSequence = true) }
    }
}

/** What a callback gives. With no lifetime, it is kept until a JWT's `exp`, or else until it is refused. */
class Token(val value: String, val expiresIn: Duration? = null)

class OAuthOptions(
    /** The default is the one in the API's document. */
    val tokenUrl: String? = null,
    val scope: String? = null,
    val audience: String? = null,
    val resource: String? = null,
    /** Further fields of the token request. */
    val parameters: Map<String, String>? = null,
    val secretInBody: Boolean? = null,
    val dpop: Dpop? = null,
)

/** A P-256 key that tokens are bound to. */
class Dpop private constructor(internal val core: CoreDpop) {
    /** A new key, or yours as PKCS #8 DER. */
    constructor(pkcs8: ByteArray? = null) : this(native { CoreDpop(pkcs8) })

    /** A key that stays in its key store. */
    constructor(keys: KeyPair) : this(native { CoreDpop.signedBy(StoredKey(keys)) })
}

private class StoredKey(private val keys: KeyPair) : CoreSigner {
    override suspend fun publicKey(): ByteArray = runCallback("the key store") {
        val point = (keys.public as ECPublicKey).w
        byteArrayOf(4) + padded(point.affineX) + padded(point.affineY)
    }

    override suspend fun sign(message: ByteArray): ByteArray = runCallback("the key store") {
        val signature = Signature.getInstance("SHA256withECDSA")
        signature.initSign(keys.private)
        signature.update(message)
        // Android gives only DER: a sequence of two integers, each after a tag and a length.
        val der = ByteBuffer.wrap(signature.sign()).apply { getShort() }
        val (r, s) = List(2) { BigInteger(ByteArray(der.getShort().toInt() and 0xff).also(der::get)) }
        padded(r) + padded(s)
    }

    private fun padded(number: BigInteger) = (ByteArray(32) + number.toByteArray()).takeLast(32).toByteArray()
}
