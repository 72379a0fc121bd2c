/**
 * What the native image's builder has to be told. This code is compiled only with {@code -Dnative},
 * and all of it but the entry point runs during the build. Start at {@link
 * dev.baler.nativeimage.BalerFeature}.
 */
@NullMarked
package dev.baler.nativeimage;

import org.jspecify.annotations.NullMarked;
