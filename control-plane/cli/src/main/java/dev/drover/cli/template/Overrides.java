package dev.drover.cli.template;

import java.util.List;
import java.util.Set;

/**
 * What the command's options give. The template need not have it, and what it says there is not read.
 *
 * @param attributes the names of attributes, in capitals
 * @param context the names of context variables, in capitals
 * @param sshKeys what {@code $USER[SSH_PUBLIC_KEY]} stands for
 */
public record Overrides(Set<String> attributes, Set<String> context, List<String> sshKeys) {}
