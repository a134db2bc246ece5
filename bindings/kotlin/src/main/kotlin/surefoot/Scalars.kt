package surefoot

import java.time.Instant
import java.time.LocalDate
import java.time.OffsetDateTime
import java.time.format.DateTimeFormatter

/**
 * Text in a known format. It is parsed when asked, so that it can be written back exactly as it came.
 * A conversion throws `DateTimeParseException` or `IllegalArgumentException` if the text is not valid.
 */
sealed class Formatted(val text: String) {
    final override fun equals(other: Any?): Boolean = other?.javaClass == javaClass && (other as Formatted).text == text

    final override fun hashCode(): Int = text.hashCode()

    final override fun toString(): String = text
}

/** A day, as in `2030-01-31`. */
class Date(text: String) : Formatted(text) {
    constructor(date: LocalDate) : this(date.toString())

    fun toLocalDate(): LocalDate = LocalDate.parse(text)
}

/** A moment, as in `2030-01-31T09:30:00Z`. */
class DateTime(text: String) : Formatted(text) {
    constructor(instant: Instant) : this(instant.toString())

    // `toString` would leave out seconds that are zero, which RFC 3339 does not allow.
    constructor(time: OffsetDateTime) : this(DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time))

    /** Java has no leap seconds and no digits past nanoseconds, so those are dropped. */
    fun toOffsetDateTime(): OffsetDateTime =
        OffsetDateTime.parse(text.replace(' ', 'T').replace(LEAP_SECOND, "59").replace(PAST_NANOSECONDS, ""))

    fun toInstant(): Instant = toOffsetDateTime().toInstant()
}

/** Bytes in base64. */
class Base64(text: String) : Formatted(text) {
    constructor(bytes: ByteArray) : this(java.util.Base64.getEncoder().encodeToString(bytes))

    /** Either alphabet is read, with or without padding and line breaks. */
    fun toByteArray(): ByteArray =
        java.util.Base64.getDecoder().decode(text.filterNot(Char::isWhitespace).replace('-', '+').replace('_', '/'))
}

private val LEAP_SECOND = Regex("""(?<=[Tt]\d\d:\d\d:)60""")
private val PAST_NANOSECONDS = Regex("""(?<=\.\d{9})\d+""")
