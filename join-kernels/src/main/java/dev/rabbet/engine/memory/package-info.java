/** Native memory: a pool of warm pages, and scopes that own what is taken from it. */
package dev.rabbet.engine.memory;
