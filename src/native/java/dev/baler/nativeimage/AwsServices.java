package dev.baler.nativeimage;

import com.oracle.svm.core.annotate.Substitute;
import com.oracle.svm.core.annotate.TargetClass;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.regions.GeneratedServiceMetadataProvider;
import software.amazon.awssdk.regions.ServiceMetadata;
import software.amazon.awssdk.regions.ServiceMetadataProvider;
import software.amazon.awssdk.regions.servicemetadata.EnhancedS3ServiceMetadata;
import software.amazon.awssdk.regions.servicemetadata.GlueServiceMetadata;
import software.amazon.awssdk.regions.servicemetadata.StsServiceMetadata;

/** Replaces the SDK's table of every AWS service, 11 MB of code, by the three that Baler calls. */
@Substitute
@TargetClass(GeneratedServiceMetadataProvider.class)
final class AwsServices implements ServiceMetadataProvider {
  @Substitute
  AwsServices() {}

  @Substitute
  @Override
  public @Nullable ServiceMetadata serviceMetadata(String endpointPrefix) {
    return switch (endpointPrefix) {
      case "s3" -> new EnhancedS3ServiceMetadata();
      case "sts" -> new StsServiceMetadata();
      case "glue" -> new GlueServiceMetadata();
      default -> null;
    };
  }
}
