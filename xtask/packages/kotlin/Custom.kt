package com.example.svix

import org.apache.commons.lang3.StringUtils

fun heading(text: String): String = StringUtils.capitalize(text)
