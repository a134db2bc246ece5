import payments.Client
import payments.ErrorCode
import payments.StatusError
import payments.UnknownOutcomeError
import payments.types.ExportFormat
import payments.types.Payment

suspend fun Client.pay(order: String, amount: Long, currency: String = "usd"): Payment = try {
    payments.create(amount = amount, currency = currency, reference = order)
} catch (error: UnknownOutcomeError) {
    // The server may have done it. This sends the same key and bytes, now or after a restart.
    resume(error.intent).decode(Payment)
}

/**
 * Pays, lists and exports, with the SDK of `examples/payments/openapi.yaml`.
 *
 * Run `surefoot sandbox`, and give this the URL and the token that it prints.
 */
suspend fun main(arguments: Array<String>) {
    val (url, token) = arguments
    Client(baseUrl = url, token = token).use { client ->
        val payment = client.pay("order-1", 2500)
        println("paid ${payment.amount} ${payment.currency} as ${payment.id}")

        try {
            client.pay("order-2", 900, "xxx")
        } catch (error: StatusError) {
            if (error.code != ErrorCode.PAYMENT_DECLINED) throw error
            println("declined: ${error.outcome}")
        }

        // The listing shows the payment, however far behind the replica is.
        client.payments.list().collect { println("listed ${it.id} for ${it.reference}") }

        val export = client.exports.create(format = ExportFormat.CSV).await { println(it.state) }
        export.result?.let { println(client.files.download(it.id).bytes().decodeToString()) }
    }
}
