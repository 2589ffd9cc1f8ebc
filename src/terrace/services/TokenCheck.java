import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import javax.security.sasl.AuthenticationException;
import org.apache.hive.service.auth.PasswdAuthenticationProvider;

/** Lets a JDBC client in if its password is the Spark Connect token. */
public class TokenCheck implements PasswdAuthenticationProvider {
    public void Authenticate(String user, String password) throws AuthenticationException {
        byte[] token = System.getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN").getBytes(StandardCharsets.UTF_8);
        if (!MessageDigest.isEqual(token, password.getBytes(StandardCharsets.UTF_8))) {
            throw new AuthenticationException("The password is wrong.");
        }
    }
}
