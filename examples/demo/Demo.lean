import Demo.Tree
import Demo.Search
