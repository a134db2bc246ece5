package driver

import conformance.Client
import conformance.Extra
import conformance.Variant
import conformance.types.Left
import conformance.types.Right
import conformance.types.Sample
import conformance.types.Scalar
import conformance.types.Tree
import java.time.DateTimeException

/** The answer to `decode`: what one of `samples` returns, as its typed fields show it. */
suspend fun decoded(sdk: Client, operation: String): Map<String, Any> {
    val result: Any? = when (operation) {
        "samples.get" -> sdk.samples.get()
        "samples.create" -> sdk.samples.create()
        "samples.find" -> sdk.samples.find()
        "samples.refresh" -> sdk.samples.refresh()
        "samples.describe" -> sdk.samples.describe()
        "samples.peek" -> sdk.samples.peek()
        else -> error("no such operation to decode")
    }
    val sample = result as? Sample ?: Sample()
    val reply = "reply" to variantOf(result.takeIf { operation == "samples.create" })
    return mapOf(
        "written" to Extra("result" to result).getValue("result").toString(),
        "variants" to (sample.variants() + reply).filterValues { it != null },
        "values" to sample.values().filterValues { it != null },
    )
}

private fun Sample.variants() = mapOf(
    "pick" to variantOf(pick),
    "figure" to variantOf(figure),
    "gauge" to variantOf(panel?.gauge),
    "scalar" to variantOf(scalar),
    "tree" to generateSequence(tree, ::below).map(::variantOf).toList().ifEmpty { null },
)

private fun below(tree: Tree) = (tree as? Left)?.next ?: (tree as? Right)?.next

private fun variantOf(value: Any?): String? = when (value) {
    is Scalar.IntegerValue -> "integer"
    is Scalar.StringValue -> "string"
    is Scalar.IntegerListValue -> "integers"
    is Scalar.StringListValue -> "strings"
    is Variant -> "unrecognised"
    else -> value?.javaClass?.simpleName
}

private fun Sample.values() = mapOf(
    "count" to count?.toString(),
    "small" to small?.toString(),
    "price" to price?.toString(),
    "ratio" to ratio,
    "quote" to quote?.price,
    "blob" to ifValid { blob?.toByteArray()?.map { it.toUByte().toInt() } },
    "at" to ifValid { at?.toInstant()?.toEpochMilli() },
    "day" to ifValid { day?.toLocalDate()?.run { listOf(year, monthValue, dayOfMonth) } },
    "shelf" to shelf?.additionalProperties?.mapValues { it.value.count },
)

private fun <T> ifValid(convert: () -> T): T? = try {
    convert()
} catch (_: DateTimeException) {
    null
} catch (_: IllegalArgumentException) {
    null
}
