/** The path from a stream's log to its table. */
@NullMarked
package dev.baler.pipeline;

import org.jspecify.annotations.NullMarked;
