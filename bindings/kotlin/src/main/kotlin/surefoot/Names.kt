// A bundled runtime has other names, so the generator replaces this file. Put nothing else in it.

package surefoot

internal const val PACKAGE = "surefoot"
internal const val LIBRARY = "surefoot_ffi"
