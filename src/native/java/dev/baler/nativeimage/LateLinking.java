package dev.baler.nativeimage;

import io.quarkus.deployment.annotations.BuildStep;
import io.quarkus.deployment.builditem.nativeimage.NativeImageAllowIncompleteClasspathBuildItem;

/**
 * Lets a missing class be an error when it is used, as on the JVM, and not when the image is built.
 * Parquet, Iceberg and the GCS client name many classes that Baler leaves out. Quarkus has no
 * setting for this, only a build item.
 */
public final class LateLinking {
  @BuildStep
  @SuppressWarnings("deprecation") // discouraged, and without a successor
  NativeImageAllowIncompleteClasspathBuildItem allowMissingClasses() {
    return new NativeImageAllowIncompleteClasspathBuildItem("baler");
  }
}
