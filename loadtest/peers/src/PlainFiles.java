import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Spares a peer two costs that it would not have on an object store: Hadoop's checksum file beside
 * each local file, and the {@code chmod} process that it starts for each.
 */
public final class PlainFiles extends RawLocalFileSystem {
  @Override
  public String getScheme() {
    return "file";
  }

  @Override
  public void setPermission(Path path, FsPermission permission) {}
}
