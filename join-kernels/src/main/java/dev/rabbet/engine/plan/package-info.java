/** From a spec to operators: bind names, push filters down, order joins, and choose how each is run. */
package dev.rabbet.engine.plan;
