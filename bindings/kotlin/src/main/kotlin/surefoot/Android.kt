package surefoot

import com.sun.jna.JNIEnv
import com.sun.jna.Library
import com.sun.jna.Native
import com.sun.jna.NativeLibrary

/** What Android needs before the first call. */
object Android {
    /**
     * Gives the application's `Context` to the certificate verifier. Call it once, before the first
     * HTTPS request, unless every client has its own [Transport].
     */
    fun initialise(context: Any) {
        val library = NativeLibrary.getInstance(nativeLibrary, Native::class.java.classLoader)
        val options = mapOf(Library.OPTION_ALLOW_OBJECTS to true)
        val done = library.getFunction("surefoot_android_init")
            .invoke(Int::class.javaObjectType, arrayOf(JNIEnv.CURRENT, context), options)
        check(done == 1) { "the certificate verifier could not be initialised" }
    }
}
