/** The REST client, built on the classes that load fastest. */
@NullMarked
package dev.drover.cli.client;

import org.jspecify.annotations.NullMarked;
