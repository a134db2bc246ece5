import com.example.svix.Svix
import com.example.svix.heading
import java.io.RandomAccessFile
import java.nio.channels.FileChannel.MapMode

/** Each argument is a file to have in memory, as a JVM has its libc. Then no call is made. */
suspend fun main(arguments: Array<String>) {
    val mapped = arguments.map { RandomAccessFile(it, "r").channel.map(MapMode.READ_ONLY, 0, 1) }
    val svix = Svix()
    if (mapped.isEmpty()) println(heading(svix.application.create(name = "made").name))
    mapped.forEach { it.get() }
}
