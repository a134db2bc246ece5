import conformance.types.Circle
import conformance.types.Colour
import conformance.types.Shape
import conformance.types.Thing
import conformance.types.Tree
import kotlinx.coroutines.flow.toList
import kotlinx.serialization.SerializationException
import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonPrimitive
import org.example.awkward.types.Stock
import org.example.awkward.types.StringValue
import org.example.awkward.types.Unrecognised
import org.example.awkward.types.Variant
import shapes.Base64
import shapes.Client
import shapes.Codec
import shapes.Codecs
import shapes.DateTime
import shapes.DecodeError
import shapes.Extra
import shapes.InvalidInputError
import shapes.Mock
import shapes.MockReply
import shapes.Options
import shapes.Settings
import shapes.Upload
import shapes.types.Cat
import shapes.types.Everything
import shapes.types.Limit
import shapes.types.Login
import shapes.types.Size
import shapes.types.Update
import surefoot.MAX_DEPTH
import java.time.OffsetDateTime
import java.util.concurrent.CompletableFuture
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertIs
import kotlin.test.assertNull
import kotlin.test.assertTrue

class ModelsTest {
    /** Decodes JSON that must be written back as it came, and returns it with the paths of its misfits. */
    private fun <T> kept(type: Codec<T>, text: String): Pair<T, List<String>> {
        val misfits = mutableListOf<String>()
        val value = type.fromJson(json(text)) { path, _ -> misfits += path }
        assertEquals(json(text), type.toJson(value))
        return value to misfits
    }

    @Test
    fun `unknown fields, members and variants are kept`() {
        val (thing, misfits) = kept(Thing, """{"id":"t","colour":"teal","shape":{"type":"star"},"new":[1.10]}""")
        assertEquals(Colour("teal") to json("[1.10]"), thing.colour to thing.extra["new"])
        assertIs<Shape.Unrecognised>(thing.shape)
        assertEquals(emptyList(), misfits)
        assertEquals(Circle(radius = 2), kept(Shape, """{"type":"circle","radius":2}""").first)
    }

    @Test
    fun `an optional value that does not fit reads as absent, and a required one fails with its path`() {
        val text = """{"id":"t","count":"7","parts":[{"id":"p","shape":{"type":"circle"}}]}"""
        val (thing, misfits) = kept(Thing, text)
        assertEquals(listOf("/count", "/parts/0/shape/radius"), misfits)
        assertNull(thing.count)
        assertEquals(JsonPrimitive(8), thing.copy(count = 8).toJson()["count"])
        val error = assertFailsWith<SerializationException> { Codecs.list(Thing).fromJson(json("[{}]")) }
        assertContains(error.message!!, "/0/id")
    }

    @Test
    fun `a misfit is an event, and in strict mode an error`() = test {
        Server { reply("""{"kind":"cat","id":1,"name":"Tom","lives":"nine"}""") }.use { server ->
            val paths = mutableListOf<String>()
            val settings = Settings(onEvent = { if (it.type == "misfit") paths += it.details.text("path") })
            val client = Client("t", server.url, settings = settings)
            assertNull(assertIs<Cat>(client.pets.get(1)).lives)
            assertEquals(listOf("/lives"), paths)
            assertFailsWith<DecodeError> { client.pets.get(1, options = Options(strict = true)) }
        }
    }

    @Test
    fun `no number is rounded`() {
        val text = """{"day":"2030-01-31","moment":"2030-01-31T09:30:00.50+01:00","bytes":"AQI=",
            "big":123456789012345678901234,"exact":0.10000000000000000000001,"ratio":9007199254740993,"level":-1,
            "limit":"unlimited","tree":["a",["b",[]]],"counts":{"total":9007199254740993,"red":1},"any":{"a":[null]},
            "labels":{"a":"b"},"grid":[[1,null]],"maybe":null,"version":2}"""
        val (all, misfits) = kept(Everything, text)
        assertEquals(listOf("/ratio"), misfits)
        assertEquals("0.10000000000000000000001".toBigDecimal() to 9007199254740993, all.exact to all.counts.total)
        assertEquals(Limit.UnlimitedValue to listOf<Byte>(1, 2), all.limit to all.bytes.toByteArray().toList())
        assertEquals(json(text), json(Json.encodeToString(all)))
        assertEquals(all, Json.decodeFromString<Everything>(text))
        assertEquals(JsonPrimitive(0.5), all.copy(ratio = 0.5).toJson()["ratio"])
        assertEquals(listOf("/weight"), kept(Thing, """{"id":"t","weight":0.10000000000000001}""").second)
        assertEquals(emptyList(), kept(Thing, """{"id":"t","weight":2e23}""").second)
        assertEquals(listOf("/count"), kept(Thing, """{"id":"t","count":1e999999999}""").second)
    }

    @Test
    fun `a leap second and base64 with line breaks are read`() {
        assertEquals("2016-12-31T23:59:59Z", DateTime("2016-12-31T23:59:60Z").toInstant().toString())
        assertEquals("abcd", Base64("YWJj\r\nZA==").toByteArray().decodeToString())
    }

    @Test
    fun `extra members are typed, and a field may be called constructor or additionalProperties`() {
        val (stock, misfits) = kept(Stock, """{"constructor":null,"additionalProperties":"p","a":{"d":"1"},"b":2}""")
        assertEquals(mapOf("a" to StringValue("1")), stock.additionalProperties_)
        assertEquals(listOf("/constructor", "/b"), misfits)
        val made = Stock(constructor = "c", extra = Extra("a" to StringValue("1")))
        assertEquals(json("""{"constructor":"c","a":{"d":"1"}}"""), made.toJson())
    }

    @Test
    fun `an upload is sent with its own media type`() = test {
        Server { reply("", 204) }.use { server ->
            val pictures = org.example.awkward.Options(baseUrl = server.url).pictures
            pictures.put(Upload(ByteArray(1), mediaType = "image/jpeg"))
            pictures.put(Upload(ByteArray(1)))
            assertEquals(listOf("image/jpeg", "image/png"), server.seen.map { it.header("content-type") })
        }
    }

    @Test
    fun `the deepest reply is read and written back on a small stack, and a deeper item is passed over`() = test {
        fun nested(depth: Int) = """{"next":""".repeat(depth - 1) + """{"count":1}""" + "}".repeat(depth - 1)
        val written = CompletableFuture<String>()
        val roundTrip = { Tree.toJson(Tree.fromJson(json(nested(MAX_DEPTH)))).toString() }
        val run = Runnable { runCatching(roundTrip).fold(written::complete, written::completeExceptionally) }
        Thread(null, run, "small", 512 * 1024).start()
        assertEquals(nested(MAX_DEPTH), written.get())

        val page = listOf(MAX_DEPTH - 1, MAX_DEPTH, 1).joinToString { """{"id":"$it","x":${nested(it)}}""" }
        val mock = Mock().on("GET", "/things", MockReply(body = """{"data":[$page]}"""))
        val things = conformance.Client("t", "http://127.0.0.1:9", settings = Settings(mock = mock)).things
        val read = mutableListOf<Thing>()
        val error = assertFailsWith<DecodeError> { things.list().toList(read) }
        things.list(options = Options(startAt = error.cursorAfter)).toList(read)
        assertEquals(listOf("${MAX_DEPTH - 1}", "1"), read.map { it.id })
    }

    @Test
    fun `a number is written without an exponent`() = test {
        Server { reply("""{"kind":"dog","name":"Rex"}""") }.use { server ->
            val query = mapOf("a" to 0.0001, "b" to "0.00000001".toBigDecimal(), "c" to "1.50".toBigDecimal())
            Client("t", server.url).pets.get(7, weight = 12345678.5, options = Options(query = query))
            assertEquals("/pets/7?weight=12345678.5&a=0.0001&b=0.00000001&c=1.50", server.seen.single().target)
        }
        kept(Codecs.list(Codecs.decimal), "[0.00000001,1E+999999]")
    }

    @Test
    fun `a rounded number that is cleared is not sent`() {
        val thing = kept(Thing, """{"id":"t","weight":0.10000000000000001}""").first
        assertEquals(json("""{"id":"t"}"""), thing.copy(weight = null).toJson())
        val replaced = thing.copy(weight = null, extra = thing.extra + Extra("weight" to "none"))
        assertEquals(json("""{"id":"t","weight":"none"}"""), replaced.toJson())
    }

    @Test
    fun `a part that mixes files with other values is refused`() = test {
        Server { reply("", 204) }.use { server ->
            val client = org.example.awkward.Options(baseUrl = server.url)
            assertFailsWith<InvalidInputError> { client.use_(mapOf("a" to listOf(Upload(ByteArray(1)), "b"))) }
            assertEquals(0, server.seen.size)
        }
    }

    @Test
    fun `null is sent only when it is asked for, and is told from absence`() = test {
        Server { reply("", 204) }.use { server ->
            val pets = Client("t", server.url).pets
            assertNull(pets.update(1))
            pets.update(1, name = null, size = Size.LARGE)
            pets.update(1, extra = Extra.nulls(Update::name) + Extra("tenant_field" to listOf(1)))
            assertFailsWith<InvalidInputError> { pets.update(1, extra = Extra.nulls(Login::user)) }
            val sent = listOf("", """{"size":"large"}""", """{"name":null,"tenant_field":[1]}""")
            assertEquals(sent, server.seen.map { it.body })
        }
        assertTrue(kept(Update, """{"name":null}""").first.isNull(Update::name))
        assertFalse(kept(Update, "{}").first.isNull(Update::name))
    }

    @Test
    fun `arguments reach their places`() = test {
        Server { reply("""{"kind":"dog","name":"Rex"}""") }.use { server ->
            val client = Client("t", server.url)
            val since = DateTime(OffsetDateTime.parse("2030-01-31T09:30Z"))
            client.pets.get(7, sizes = listOf(Size.SMALL), since = since, weight = 2.0, limit = Limit.IntegerValue(3))
            client.pets.photos.add(listOf(Upload("one".toByteArray(), "a.png"), Upload("two".toByteArray())), "hi")
            client.login(user = "u", password = "p q")
            val (get, photos, login) = server.seen
            assertEquals("/pets/7?sizes=small&since=2030-01-31T09%3A30%3A00Z&weight=2&limit=3", get.target)
            assertEquals("pets=v2", get.header("x-beta"))
            listOf("filename=\"a.png\"", "\r\none\r\n", "\r\ntwo\r\n", "\r\nhi\r\n").forEach {
                assertContains(photos.body, it)
            }
            assertEquals("user=u&password=p q", java.net.URLDecoder.decode(login.body, "UTF-8"))
        }
    }

    @Test
    fun `printing hides secrets`() {
        val login = Login("ann", "s3cret", Extra("pin" to "s3cret"))
        assertEquals("Login(user=ann, password=<hidden>, Extra(pin))", login.toString())
        assertFalse("s3cret" in Options(headers = mapOf("x-key" to "s3cret")).toString())
    }

    @Test
    fun `the variant that declares most is chosen, whatever things are called`() {
        assertIs<Unrecognised>(kept(Variant, """{"d":"1"}""").first)
        assertIs<StringValue>(kept(Variant, """{"d":"1","e":"2"}""").first)
        assertEquals(Variant.StringValue_("s"), kept(Variant, "\"s\"").first)
        val nulls = Extra.nulls(org.example.awkward.types.Model::grosse, org.example.awkward.types.Model::into)
        val model = org.example.awkward.types.Model("c", DateTime("now"), extra = nulls)
        val sent = """{"class":"c","quote":"\"${'$'}x\\\n\u202e","when":"now","into":null,"gr\u00f6\u00dfe\n":null}"""
        assertEquals(json(sent), model.toJson())
    }

    @Test
    fun `an API that passes the limits of the JVM loses nothing`() = test {
        val fields = (0 until 300).joinToString(",", "{", "}") { """"f$it":$it""" }
        Server { reply(body) }.use { server ->
            val sent = crowded.types.Wide.fromJson(json(fields))
            val echoed = crowded.Client(
                baseUrl = server.url,
            ).wide.set(sent, p0 = 1, options = Options(query = mapOf("p259" to 2)))
            assertEquals(listOf(0L, 99L, 299L), listOf(echoed.f0, echoed.f99, echoed.f299))
            assertEquals("/wide?p0=1&p259=2" to json(fields), server.seen.single().run { target to json(body) })
        }
        assertEquals(listOf("m0", "m4999"), listOf(crowded.types.Many.M0.value, crowded.types.Many.M4999.value))
    }
}
