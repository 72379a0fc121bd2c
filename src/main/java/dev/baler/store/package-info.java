/** Folders on disk, in S3 and in GCS, behind one small interface. */
@NullMarked
package dev.baler.store;

import org.jspecify.annotations.NullMarked;
