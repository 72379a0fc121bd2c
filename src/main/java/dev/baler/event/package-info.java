/**
 * JSON as producers send it.
 *
 * <p>{@link dev.baler.event.BodySplitter} cuts a body into events and rejected records, checking
 * each without parsing it. Later stages read one event at a time through a {@link
 * dev.baler.event.Tape}, and its times through {@link dev.baler.event.Times}. The splitter and the
 * tape share one scanner, so what the first accepts the second can always read.
 */
@NullMarked
package dev.baler.event;

import org.jspecify.annotations.NullMarked;
