package dev.baler.retype;

import dev.baler.settings.FieldPath;
import java.nio.file.Path;

/**
 * What the user asked for.
 *
 * @param type as it was typed
 * @param tempDir where each new file is written first
 */
public record Request(String stream, FieldPath field, String type, Path tempDir) {}
