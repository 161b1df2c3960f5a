/** What values mean: which types compare, how they are put on one scale, and how one becomes another. */
package dev.rabbet.engine.type;
