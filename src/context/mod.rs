//! Keeping needless text out of the agent's context.
