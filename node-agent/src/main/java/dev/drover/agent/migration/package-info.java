/** The way by which a guest's memory gets from one host's libvirtd to another's. The rules of a move are in {@code vm}. */
@NullMarked
package dev.drover.agent.migration;

import org.jspecify.annotations.NullMarked;
