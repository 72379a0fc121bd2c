/** The files that readers see. */
@NullMarked
package dev.baler.format;

import org.jspecify.annotations.NullMarked;
