import org.junit.jupiter.api.DynamicTest
import org.junit.jupiter.api.TestFactory
import org.junit.jupiter.api.io.TempDir
import java.io.File
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertTrue

class ManualTest {
    @TestFactory
    fun `the samples of the manual run`(): List<DynamicTest> {
        assertTrue(manual.SAMPLES.isNotEmpty())
        return manual.SAMPLES.map { (name, sample) ->
            DynamicTest.dynamicTest(name) { Sandbox().use { test { sample(it.client(), it.url, it.token) } } }
        }
    }

    @Test
    fun `the example pays once and ends by itself`() {
        Sandbox().use { sandbox ->
            val printed =
                execute(JAVA, "-classpath", System.getProperty("java.class.path"), "PayKt", sandbox.url, sandbox.token)
            assertContains(printed, "paid 2500 usd as ${sandbox.payments.single().text("id")}")
            assertContains(printed, "declined: NOT_APPLIED")
        }
    }

    @Test
    fun `the library is loaded only from a copy that is then deleted`(@TempDir folder: File) {
        val flags = arrayOf("-Djna.debug_load=true", "-Djna.tmpdir=$folder", "-Duser.language=en")
        Sandbox().use { sandbox ->
            val classpath = System.getProperty("java.class.path")
            val printed = execute(JAVA, *flags, "-classpath", classpath, "PayKt", sandbox.url, sandbox.token)
            val tried = printed.lines().filter { "Trying " in it && "(via loadLibrary)" !in it }
            assertTrue(tried.any { folder.path in it } && tried.none { "surefoot_ffi" in it }, printed)
        }
        assertEquals(emptyList(), folder.list()!!.toList())
    }

    @Test
    fun `an SDK exports every public class of the runtime`() {
        val declaration = Regex("""(?m)^(?:(?:abstract|data|enum|fun|open|sealed) )?(?:class|interface|object) (\w+)""")
        val sources = File(CHECKOUT, "bindings/kotlin/src/main/kotlin/surefoot").listFiles()!!.filter { it.isFile }
        val public = sources.flatMap { declaration.findAll(it.readText()) }.map { it.groupValues[1] }
        val sdk = File(System.getProperty("surefoot.work"), "sdks/payments/src").walk().filter { it.isFile }
        val exported = sdk.flatMap { Regex("""typealias (\w+)""").findAll(it.readText()) }.map { it.groupValues[1] }
        assertEquals(public.toSet() - setOf("BaseClient", "Client", "Facts"), exported.toSet())
    }
}
