package surefoot

import com.sun.jna.JNIEnv
import com.sun.jna.Library

/** What Android needs before the first call. */
object Android {
    /**
     * Gives the application's `Context` to the certificate verifier. Call it once, before the first
     * HTTPS request, unless every client has its own [Transport].
     */
    fun initialise(context: Any) {
        val options = mapOf(Library.OPTION_ALLOW_OBJECTS to true)
        val done = nativeLibrary.getFunction("surefoot_android_init")
            .invoke(Int::class.javaObjectType, arrayOf(JNIEnv.CURRENT, context), options)
        check(done == 1) { "the certificate verifier could not be initialised" }
    }
}
