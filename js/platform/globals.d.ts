/** Set by the bundler, so that what only Node can do is left out of a page's files. */
declare const IS_NODE: boolean;
