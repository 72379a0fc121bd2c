/** JSON as producers send it. */
@NullMarked
package dev.baler.event;

import org.jspecify.annotations.NullMarked;
